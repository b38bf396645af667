package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/experiment/catalogue"
)

func (a *app) dataCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "data",
		Short:   "List or download the 13 benchmark sets",
		Example: "  clip2le data list",
	}, a.dataListCommand(), a.dataFetchCommand())
}

func addDataFolder(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data", "", "`folder` of the sets (default: clip2le/data in the user's cache)")
	_ = cmd.MarkFlagDirname("data") // it fails only for a flag that does not exist
}

// dataFolder completes the value of --data.
func dataFolder(dir string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	dir, err := catalogue.Folder()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --data", err)
	}
	return dir, nil
}

// setListing is the --json output of `data list` and `data fetch`.
type setListing struct {
	Folder string      `json:"folder"`
	Sets   []listedSet `json:"sets"`
	Terms  string      `json:"terms"`
}

type listedSet struct {
	catalogue.Set
	Path       string `json:"path"`
	Present    bool   `json:"present"`
	Downloaded bool   `json:"downloaded,omitempty"`
}

func (a *app) dataListCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the sets, their credits, and which of them are here",
		Example: "  clip2le data list",
		Args:    operands(0),
		RunE: func(*cobra.Command, []string) error {
			dir, err := dataFolder(dir)
			if err != nil {
				return err
			}
			listing := setListing{Folder: dir, Terms: catalogue.Terms}
			for _, set := range catalogue.Sets() {
				path := filepath.Join(dir, set.File())
				listing.Sets = append(listing.Sets, listedSet{Set: set, Path: path, Present: set.IsAt(path)})
			}
			return a.print(listing, func(w io.Writer) {
				fmt.Fprintln(w, "Name\tRows\tFeatures\tLabels\tSize\tHere\tCredit")
				for _, s := range listing.Sets {
					here := map[bool]string{true: "yes", false: "no"}[s.Present]
					fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%.1f MB\t%s\t%s\n", s.Name, s.Rows, s.Features, s.Labels, float64(s.Bytes)/1e6, here, s.Credit)
				}
				fmt.Fprintf(w, "\nFolder: %s\n%s\n", dir, catalogue.Terms)
			})
		},
	}
	addDataFolder(cmd, &dir)
	return cmd
}

const allSets = "all"

func (a *app) dataFetchCommand() *cobra.Command {
	var dir, source string
	var offline bool
	var names []string
	for _, set := range catalogue.Sets() {
		names = append(names, set.Name)
	}
	cmd := &cobra.Command{
		Use:       "fetch NAME... | all",
		Short:     "Download sets from their public repository, and check their hashes",
		Example:   "  clip2le data fetch SJAFFE Yeast_cold\n  clip2le data fetch all --data sets",
		ValidArgs: append(names, allSets),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			sets, err := namedSets(args, cmd.ValidArgs)
			if err != nil {
				return err
			}
			if address, err := url.Parse(source); err != nil || address.Scheme != "http" && address.Scheme != "https" {
				return usagef("--mirror must be an http or https address")
			}
			return a.fetch(cmd.Context(), sets, source, dir, offline)
		},
	}
	addDataFolder(cmd, &dir)
	cmd.Flags().StringVar(&source, "mirror", catalogue.Source, "`address` of the folder that holds the files")
	cmd.Flags().BoolVar(&offline, "offline", false, "never download anything")
	return cmd
}

func namedSets(args, choices []string) ([]catalogue.Set, error) {
	if len(args) == 0 {
		return nil, usagef("name a set, or all; %s lists them", commandLine("data", "list"))
	}
	in := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	for _, arg := range args {
		if !in(choices, arg) {
			return nil, unknown("set", arg, choices)
		}
	}
	return slices.DeleteFunc(catalogue.Sets(), func(s catalogue.Set) bool { return !in(args, s.Name) && !in(args, allSets) }), nil
}

func (a *app) fetch(ctx context.Context, sets []catalogue.Set, source, given string, offline bool) error {
	dir, err := dataFolder(given)
	if err != nil {
		return err
	}
	listing := setListing{Folder: dir, Terms: catalogue.Terms}
	for _, set := range sets {
		listed := listedSet{Set: set, Path: filepath.Join(dir, set.File()), Present: true}
		if offline && !set.IsAt(listed.Path) {
			return fmt.Errorf("%s is not in %s, and --offline forbids a download", set.Name, dir)
		}
		if listed.Downloaded, err = set.Fetch(ctx, source, dir); err != nil {
			return err
		}
		listing.Sets = append(listing.Sets, listed)
	}
	return a.summarise(listing, func(w io.Writer) {
		for _, s := range listing.Sets {
			fmt.Fprintf(w, "%s\t%s\t%s\n", map[bool]string{true: "Fetched", false: "Found"}[s.Downloaded], s.Path, s.Credit)
		}
		next := []string{"bench", "recovery", "--methods", "posterior"}
		if given != "" {
			next = append(next, "--data", given)
		}
		fmt.Fprintf(w, "%s\nNext: %s\n", catalogue.Terms, commandLine(next...))
	})
}
