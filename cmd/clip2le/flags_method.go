package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/pipeline"
)

// posterior names the default method.
const posterior = "posterior"

// methodFlags choose the enhancement method, and what it is given.
type methodFlags struct {
	name, recoded string
	params        []string
	noRecode      bool
}

func (f *methodFlags) add(cmd *cobra.Command) {
	choice(cmd, &f.name, "method", "enhancement method", enhance.Names()...)
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a setting of the method, as `name=value`; may be repeated")
	cmd.Flags().BoolVar(&f.noRecode, "no-recode", false, "skip CLIP2LE, and give the method the features themselves")
	choice(cmd, &f.recoded, "recoded", "which codes the method gets; auto is the feature code where it helps, and both is the paper's way", "auto", "features", "both")
}

// apply puts the flags in opts. mass is --mass or 0, which posterior shares with the reader.
func (f *methodFlags) apply(opts *clip2le.Options, mass float64) error {
	params, err := parseParams(f.params)
	if err != nil {
		return err
	}
	if opts.Method, err = enhance.New(f.name, params); err != nil {
		return usageError{err}
	}
	if method, ok := opts.Method.(enhance.Posterior); ok {
		method.Mass = cmp.Or(method.Mass, mass)
		opts.Method = method
	}
	opts.NoRecode, opts.HandOver = f.noRecode, pipeline.HandOver(f.recoded)
	return nil
}

// parseParams reads the values of --param, each one or more name=value pairs between commas.
func parseParams(values []string) (map[string]string, error) {
	params := make(map[string]string)
	for _, value := range values {
		for pair := range strings.SplitSeq(value, ",") {
			name, setting, ok := strings.Cut(pair, "=")
			if !ok {
				return nil, usagef("--param %q is not of the form name=value", value)
			}
			params[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(setting)
		}
	}
	return params, nil
}

// methodHelp lists the methods, with the default of each setting.
func methodHelp() string {
	var b strings.Builder
	b.WriteString("Methods, and their settings for --param:\n")
	for _, m := range enhance.Methods() {
		fmt.Fprintf(&b, "  %-10s %s\n", m.Name, m.Summary)
		var settings []string
		for _, p := range m.Params {
			settings = append(settings, p.Name+"="+p.Default)
		}
		if settings != nil {
			fmt.Fprintf(&b, "  %-10s   %s\n", "", strings.Join(settings, ", "))
		}
	}
	return b.String()
}
