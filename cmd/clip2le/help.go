package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagSection is a heading in a command's help, and the names of the flags under it.
type flagSection struct {
	title string
	flags []string
}

// enhanceSections runs from what most users need to what few do.
var enhanceSections = []flagSection{
	{"Everyday flags", strings.Fields("output labels votes id text suspects cleaned verified report save")},
	{"More outputs", strings.Fields("annotators ask-next prevalence cleaned-ids-only")},
	{"More evidence", strings.Fields("labels-are known predictions machines label-names mass")},
	{"Reading the data", strings.Fields("labels-file annotator-columns annotator-id no-answer tag-separator features categorical image sheet encoding")},
	{"Text and image models", strings.Fields("text-model text-prompt image-model")},
	{"The method", strings.Fields("method param sample")},
	{"ONNX Runtime", strings.Fields("provider device ort-library offline")},
	{"CLIP2LE", strings.Fields("no-recode recoded prior prior-layer encoder encoder-layer objective prototypes sample-weights " +
		"code-width epochs no-early-stopping batch-size learning-rate")},
	{"CLIP2LE's optimal transport (Sinkhorn)", strings.Fields("ot-weight ot-epsilon ot-rounds")},
}

// sectionHelp makes the command's help show its flags under the sections' headings, and then the appendix.
// A flag that no section names stands under "Other flags", before the last two sections.
func sectionHelp(cmd *cobra.Command, sections []flagSection, appendix string) {
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		parts := []string{"Usage:\n  " + cmd.UseLine() + "\n", "Examples:\n" + cmd.Example + "\n"}
		for _, section := range withOtherFlags(cmd.LocalFlags(), sections) {
			if usages := section.usages(cmd.LocalFlags()); usages != "" {
				parts = append(parts, section.title+":\n"+usages)
			}
		}
		parts = append(parts, "Global Flags:\n"+cmd.InheritedFlags().FlagUsages(), appendix)
		_, err := fmt.Fprint(cmd.OutOrStderr(), strings.Join(parts, "\n"))
		return err
	})
}

// withOtherFlags returns the sections, and one more for the flags that none of them names.
func withOtherFlags(all *pflag.FlagSet, sections []flagSection) []flagSection {
	other := flagSection{title: "Other flags"}
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.ContainsFunc(sections, func(s flagSection) bool { return slices.Contains(s.flags, flag.Name) }) {
			other.flags = append(other.flags, flag.Name)
		}
	})
	return slices.Insert(slices.Clone(sections), len(sections)-2, other)
}

// usages returns the help lines of those of the section's flags that are among all.
func (s flagSection) usages(all *pflag.FlagSet) string {
	own := pflag.NewFlagSet(s.title, pflag.ContinueOnError)
	own.SortFlags = false
	for _, name := range s.flags {
		if flag := all.Lookup(name); flag != nil {
			own.AddFlag(flag)
		}
	}
	return own.FlagUsages()
}
