package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/notice"
)

// adviser spells the options that a library suggests as flags of the running command.
type adviser struct {
	// args is the command line, without the program's name.
	args []string
	// flags is nil until the command is known.
	flags *pflag.FlagSet
}

// contentFlags bring in columns that a run leaves out. Advice to use them is a whole command, ready to paste.
var contentFlags = []string{"text", "image"}

// advise returns text, followed by the options to try. Those that the command lacks are left out.
func (a *adviser) advise(text string, try []notice.Setting) string {
	var alternatives []string
	content := make(map[string][]string)
	for _, setting := range try {
		flag := a.lookup(setting.Name)
		switch {
		case flag == nil:
		case slices.Contains(contentFlags, setting.Name) && setting.Value != "":
			content[setting.Name] = append(content[setting.Name], setting.Value)
		default:
			alternatives = append(alternatives, spell(flag, setting.Value))
		}
	}
	if len(alternatives) > 0 {
		text += "; try " + strings.Join(alternatives, " or ")
	}
	if len(content) > 0 {
		text += "\nTo use the text or images, run:\n  " + a.commandWith(a.contentArgs(content)...)
	}
	return text
}

func (a *adviser) lookup(name string) *pflag.Flag {
	if a.flags == nil {
		return nil
	}
	return a.flags.Lookup(name)
}

// contentArgs adds columns to those that each flag names already, since a repeated flag replaces its value.
func (a *adviser) contentArgs(columns map[string][]string) (args []string) {
	for _, name := range contentFlags {
		specs := columns[name]
		if specs == nil {
			continue
		}
		if given := a.lookup(name).Value.String(); given != "" {
			specs = slices.Insert(specs, 0, given)
		}
		args = append(args, "--"+name, strings.Join(specs, ","))
	}
	return args
}

// commandWith returns the running command with more flags.
func (a *adviser) commandWith(flags ...string) string {
	end := slices.Index(a.args, "--") // whatever follows this is an operand
	if end < 0 {
		end = len(a.args)
	}
	return commandLine(slices.Concat(a.args[:end], flags, a.args[end:])...)
}

// commandsFor returns a whole command for each reading of an ambiguous table.
func (a *adviser) commandsFor(readings []notice.Setting) string {
	text := "\nTo say which, run one of:"
	for _, setting := range readings {
		changed := *a
		if setting.Name == "annotator-columns" {
			changed.args = withoutFlag(a.args, "--labels") // the two exclude each other
		}
		text += "\n  " + changed.commandWith("--"+setting.Name, setting.Value)
	}
	return text
}

// withoutFlag removes every use of a flag that takes a value.
func withoutFlag(args []string, flag string) (kept []string) {
	for k := 0; k < len(args); k++ {
		switch {
		case args[k] == flag:
			k++
		case !strings.HasPrefix(args[k], flag+"="):
			kept = append(kept, args[k])
		}
	}
	return kept
}

// spell writes a flag as it is typed. Where only the user knows the value, the help's word for it stands in.
func spell(flag *pflag.Flag, value string) string {
	name := "--" + flag.Name
	isSwitch := flag.NoOptDefVal != ""
	switch {
	case isSwitch && value == "":
		return name
	case isSwitch:
		return name + "=" + visible.ShellWord(value)
	case value != "":
		return name + " " + visible.ShellWord(value)
	}
	if words, ok := flag.Value.(*choiceValue); ok {
		return name + " " + strings.Join(words.words, "|")
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	return name + " " + strings.ToUpper(placeholder)
}

// commandLine writes a clip2le command that a POSIX shell reads back as the same words.
func commandLine(args ...string) string {
	words := []string{"clip2le"}
	for _, arg := range args {
		words = append(words, visible.ShellWord(arg))
	}
	return strings.Join(words, " ")
}
