package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/clip2le/clip2le/internal/atomicfile"
)

// stdio is the file name that stands for standard input or output.
const stdio = "-"

// tableFlags name the outputs that are text, and so may be standard output.
var tableFlags = []string{"-o", "--cleaned", "--prevalence", "--suspects", "--annotators", "--ask-next", "--predictions"}

// output is a file that a command is to write.
type output struct {
	flag, path string
	// check refuses a path that cannot be written, or is one of the inputs.
	check func(path string, inputs ...string) error
}

// checkOutputs refuses, before any work, outputs that would fail or would replace an input or each other.
// Those without a path were not asked for.
func (a *app) checkOutputs(inputs []string, outputs ...output) error {
	inputs = append(slices.Clone(inputs), a.config)
	taken := make(map[string]string)
	for _, o := range outputs {
		if o.path == "" {
			continue
		}
		if o.path == stdio && !slices.Contains(tableFlags, o.flag) {
			return usagef("%s needs the name of a file", o.flag)
		}
		place := atomicfile.Target(o.path)
		if isStandardOutput(o.path) {
			place = stdio
			if err := a.takeStandardOutput(o, inputs); err != nil {
				return err
			}
		}
		if other, ok := taken[place]; ok {
			return usagef("%s and %s both name %s", other, o.flag, o.path)
		}
		taken[place] = o.flag
		if err := o.check(o.path, inputs...); err != nil {
			return err
		}
		if i := slices.IndexFunc(inputs, func(folder string) bool { return isReadFrom(folder, place) }); i >= 0 {
			return fmt.Errorf("cannot write %s: it is part of the input %s", o.path, inputs[i])
		}
	}
	return nil
}

// isStandardOutput reports whether path is "-", a name such as /dev/stdout, or the file that the shell sent it to.
func isStandardOutput(path string) bool {
	if path == stdio || atomicfile.Standard(path) == os.Stdout {
		return true
	}
	stdout, err := os.Stdout.Stat()
	return err == nil && atomicfile.IsInput(stdout, path)
}

// takeStandardOutput gives standard output to o, and sends the summary elsewhere.
func (a *app) takeStandardOutput(o output, inputs []string) error {
	if a.json {
		return usagef("--json and %s %s cannot share standard output", o.flag, o.path)
	}
	if stdout, err := os.Stdout.Stat(); err == nil && atomicfile.IsInput(stdout, inputs...) {
		return fmt.Errorf("cannot write %s %s: standard output is also an input", o.flag, o.path)
	}
	a.piped = true
	return nil
}

// isReadFrom reports whether target is one of the files that are read when folder is an input:
// a part of a Parquet table, or any file of a pretrained model.
func isReadFrom(folder, target string) bool {
	inside, err := filepath.Rel(atomicfile.Target(folder), target)
	if folder == "" || err != nil || !filepath.IsLocal(inside) || !exists(target) {
		return false
	}
	return extensionOf(target) == "parquet" || exists(filepath.Join(folder, "config.json"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// file pairs a path, which is empty if the output was not asked for, with the function that writes it.
// [atomicfile.WriteAll] writes a command's files together.
func file(path string, write func(path string) error) atomicfile.Output {
	return atomicfile.Output{Path: path, Write: write}
}
