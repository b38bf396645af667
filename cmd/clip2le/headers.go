package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/dataset"
)

// headersCommand serves the Python package, which joins a data frame of votes itself, and keeps no lists of headers.
func (a *app) headersCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "headers NAMES.json",
		Short:  "Say which of a list of column names could be a vote's id, annotator, label or count",
		Hidden: true,
		Args:   operands(1),
		RunE: func(_ *cobra.Command, args []string) error {
			content, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			var names []string
			if err := json.Unmarshal(content, &names); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			found := dataset.FindVoteColumns(names)
			return a.print(found, func(w io.Writer) { fmt.Fprintf(w, "%+v\n", found) })
		},
	}
}
