//go:build cgo

package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEnhanceHelpShowsEachFlagOnceAndEverydayOnesFirst(t *testing.T) {
	help := mustRunLine(t, "enhance --help").stdout
	place := make(map[string]int)
	for k, line := range regexp.MustCompile(`(?m)^  (?:-., |    )--(\S+)`).FindAllStringSubmatch(help, -1) {
		if _, twice := place[line[1]]; twice {
			t.Errorf("--%s stands twice", line[1])
		}
		place[line[1]] = k
	}
	cmd, _, _ := newApp(nil, io.Discard, io.Discard).rootCommand().Find([]string{"enhance"})
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		switch at, shown := place[flag.Name]; {
		case !shown:
			t.Errorf("--%s is not shown", flag.Name)
		case at > place["ot-weight"] && !strings.HasPrefix(flag.Name, "ot-"):
			t.Errorf("--%s follows Sinkhorn's flags", flag.Name)
		}
	})
	for _, name := range []string{"output", "labels", "votes", "text", "suspects", "report"} {
		if place[name] >= 10 {
			t.Errorf("--%s is not among the first ten", name)
		}
	}
}
