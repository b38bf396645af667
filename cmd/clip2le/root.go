package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/notice"
)

// maxThreads is far above any real machine, and far below what would exhaust memory.
const maxThreads = 1024

// app is the state that all commands share.
type app struct {
	console
	seed    uint64
	threads int
	config  string
	// started is set once the command line has been accepted.
	started bool
}

func (a *app) rootCommand() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "clip2le",
		Short: "Turn 0/1 labels into label distributions (soft labels)",
		Example: `  clip2le demo --dir .
  clip2le enhance songs.csv --labels last:6 --id song -o soft.csv`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.start,
	},
		a.demoCommand(),
		a.enhanceCommand(),
		a.reviewCommand(),
		a.recodeCommand(),
		a.embedCommand(),
		a.applyCommand(),
		a.exportCommand(),
		a.scoreCommand(),
		a.compareCommand(),
		a.learnCommand(),
		a.benchCommand(),
		a.diagnoseCommand(),
		a.inspectCommand(),
		a.dataCommand(),
		a.runtimeCommand(),
		a.versionCommand(),
		a.headersCommand(),
	)
	flags := root.PersistentFlags()
	flags.Uint64Var(&a.seed, "seed", 0, "seed of every random choice")
	flags.IntVar(&a.threads, "threads", 0, "most threads to use (default: all cores)")
	flags.StringVar(&a.config, "config", "", "YAML, TOML or JSON `file` whose keys are flag names")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress or notes")
	choiceIn(root, flags, &a.progress, "progress", "how standard error shows progress", progressBar, progressJSON, progressNone)
	root.SetFlagErrorFunc(flagError)
	return root
}

// start completes the flags from the environment and the config file, and applies the global ones.
func (a *app) start(cmd *cobra.Command, _ []string) error {
	a.flags = cmd.Flags()
	if err := configure(cmd); err != nil {
		return err
	}
	if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return err
	}
	if a.threads < 0 || a.threads > maxThreads {
		return usagef("--threads is %d; give 1 to %d, or 0 for all cores", a.threads, maxThreads)
	}
	if a.threads > 0 {
		parallel.Limit(a.threads)
	}
	cmd.SetContext(notice.Listen(cmd.Context(), a.listener()))
	a.started = true
	return nil
}

// group makes cmd a holder of subcommands that refuses unknown ones.
func group(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				names = append(names, sub.Name())
			}
		}
		return unknown("command", args[0], names)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

// operands accepts exactly n arguments, and otherwise shows the command's usage line.
func operands(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return usagef("got %d arguments, want %d; usage: %s", len(args), n, cmd.UseLine())
		}
		return nil
	}
}

func flagError(cmd *cobra.Command, err error) error {
	if wrong, ok := errors.AsType[usageError](err); ok {
		return wrong
	}
	missing, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if cmd.HasSubCommands() {
		// The flag may be right for the command that was meant.
		if err := cmd.Args(cmd, cmd.Flags().Args()); err != nil {
			return err
		}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if near := suggest.Closest(missing.GetSpecifiedName(), names); near != "" {
		return usagef("%w; did you mean --%s?", err, near)
	}
	return usagef("%w; see %s --help", err, cmd.CommandPath())
}

// require marks flags as required.
func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.MarkFlagRequired(name) // it fails only for a flag that does not exist
	}
}
