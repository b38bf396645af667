//go:build cgo

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clip2le/clip2le/internal/testkit"
)

// needsMore matches the commands that need the network, what it brings, the shared data, a GPU or a person.
var needsMore = regexp.MustCompile(`^(data fetch|runtime install --|bench |review )|cuda|--text|--image|hf:|shared/`)

const writeDemoFiles = "clip2le demo --dir ."

// demoContent holds the demo's files by name, since many pages start with them and the demo takes seconds.
var demoContent = make(map[string]string)

func putDemoFiles(t *testing.T) {
	t.Helper()
	if len(demoContent) == 0 {
		dir := t.TempDir()
		mustRunLine(t, "demo --dir "+dir)
		for _, entry := range testkit.Must(os.ReadDir(dir)) {
			demoContent[entry.Name()] = fileText(t, filepath.Join(dir, entry.Name()))
		}
	}
	for name, content := range demoContent {
		putFile(t, name, content)
	}
}

// runManual runs each clip2le command in the lines once, in order, in an empty folder.
// One that needs more is only parsed.
func runManual(t *testing.T, lines []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	done := make(map[string]bool)
	for _, line := range lines {
		line, _, _ = strings.Cut(line, " #")
		line, ok := strings.CutPrefix(strings.TrimSpace(line), "clip2le ")
		if !ok || done[line] {
			continue
		}
		done[line] = true
		if needsMore.MatchString(line) {
			line += " --help"
		}
		if "clip2le "+line == writeDemoFiles {
			putDemoFiles(t)
			continue
		}
		mustRunLine(t, line)
	}
	if len(done) == 0 {
		t.Error("found no commands")
	}
}

func TestEveryCommandHasExamplesThatWork(t *testing.T) {
	lines := []string{writeDemoFiles}
	var collect func(cmd *cobra.Command)
	collect = func(cmd *cobra.Command) {
		if cmd.Example == "" && !cmd.Hidden {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		lines = append(lines, strings.Split(cmd.Example, "\n")...)
		for _, sub := range cmd.Commands() {
			collect(sub)
		}
	}
	collect(newApp(nil, io.Discard, io.Discard).rootCommand())
	runManual(t, lines)
}

// shellBlocks returns the lines of each of a page's blocks of shell commands.
func shellBlocks(t *testing.T, page string) (blocks [][]string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(fileText(t, page), -1) {
		blocks = append(blocks, strings.Split(strings.ReplaceAll(block[1], "\\\n", " "), "\n"))
	}
	return blocks
}

// A block that starts by writing the demo's files is run. Other commands need other data, so only their flags are checked.
func TestManualsCommandsWork(t *testing.T) {
	for _, page := range testkit.Must(filepath.Glob(filepath.Join(testkit.Root(t), "docs", "*.md"))) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			checkFlagsExist(t, fileText(t, page))
			checkNamedFlagsExist(t, fileText(t, page))
			for _, block := range shellBlocks(t, page) {
				if block[0] == writeDemoFiles {
					runManual(t, block)
				}
			}
		})
	}
}

// checkFlagsExist checks each clip2le command that starts a line of the text.
func checkFlagsExist(t *testing.T, text string) {
	t.Helper()
	root := newApp(nil, io.Discard, io.Discard).rootCommand()
	for _, line := range regexp.MustCompile(`(?m)^ *clip2le .* -[^|#\n]*`).FindAllString(strings.ReplaceAll(text, "\\\n", " "), -1) {
		words := strings.Fields(line)[1:]
		cmd, _, _ := root.Find(words)
		for _, word := range words {
			name, _, _ := strings.Cut(word, "=")
			if name, isFlag := strings.CutPrefix(name, "--"); isFlag && name != "help" && cmd.Flag(name) == nil {
				t.Errorf("%s has no flag %s: %s", cmd.CommandPath(), word, line)
			}
		}
	}
}

// checkNamedFlagsExist checks that some command has each flag that starts a span of code in the text.
func checkNamedFlagsExist(t *testing.T, text string) {
	t.Helper()
	known := map[string]bool{"help": true, "version": true}
	var collect func(cmd *cobra.Command)
	collect = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { known[flag.Name] = true })
		for _, sub := range cmd.Commands() {
			collect(sub)
		}
	}
	collect(newApp(nil, io.Discard, io.Discard).rootCommand())
	for _, named := range regexp.MustCompile("`--([a-z-]+)").FindAllStringSubmatch(text, -1) {
		if !known[named[1]] {
			t.Errorf("no command has the flag --%s", named[1])
		}
	}
}

func TestReadmeCommandsWork(t *testing.T) {
	root := testkit.Root(t)
	lines := slices.Concat(shellBlocks(t, filepath.Join(root, "README.md"))...)
	for _, line := range lines {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "make" {
			cmd := exec.CommandContext(t.Context(), "make", "--dry-run", "-C", root, words[1])
			cmd.Env = append(os.Environ(), "MAKEFLAGS=")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
		}
	}
	runManual(t, lines)
}

func TestCompletionOffersMethods(t *testing.T) {
	if out := mustRunLine(t, "__complete enhance songs.csv --method p").stdout; !strings.Contains(out, "posterior\n") {
		t.Errorf("got %q", out)
	}
	if out := mustRunLine(t, "completion bash").stdout; !strings.Contains(out, "__start_clip2le") {
		t.Errorf("got %.100q", out)
	}
}
