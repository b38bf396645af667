// Package notice gives types to what the libraries tell their caller: notes, errors and progress.
//
// A library knows nothing of flags. Where an option would help, a note or an error names it as a
// [Setting], and each front end spells that in its own way: the command as a flag, Python as an argument.
// Programs tell notes and errors apart by their [Kind], never by their text, which may change.
package notice

import "fmt"

// Kind says what a note or an error is about. The package that makes a note declares its kind.
// A Kind is also an error, so that errors.Is(err, notice.TooLarge) works.
type Kind string

// Error implements the error interface.
func (k Kind) Error() string { return string(k) }

// The kinds of error that several packages share.
const (
	// BadOption is an option that is unknown, out of range, or at odds with another.
	BadOption Kind = "bad-option"
	// BadData is a file or a table that cannot be read, or cannot be used as it is.
	BadData Kind = "bad-data"
	// TooLarge is a job past a stated limit, or past the machine's memory.
	TooLarge Kind = "too-large"
	// Diverged is a fit whose numbers stopped being finite.
	Diverged Kind = "diverged"
)

// Setting is an option that is worth trying.
type Setting struct {
	// Name is the option's name in lower case with hyphens, such as "tag-separator".
	Name string `json:"name"`
	// Value is empty for a switch, and where only the user can know the value.
	Value string `json:"value,omitempty"`
}

// Note is a remark on the data or on a fit.
type Note struct {
	Kind Kind `json:"kind"`
	// Text is one line, and is whole without Try.
	Text string `json:"text"`
	// Warning says that the result may be poor or wrong. Other notes only say what was done.
	Warning bool `json:"warning,omitempty"`
	// Try lists the options that would change the matter.
	Try []Setting `json:"try,omitempty"`
}

// Notef returns a note whose text is formatted as by [fmt.Sprintf].
func Notef(kind Kind, format string, args ...any) Note {
	return Note{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// Warnf is [Notef] for a warning.
func Warnf(kind Kind, format string, args ...any) Note {
	note := Notef(kind, format, args...)
	note.Warning = true
	return note
}

// Trying returns the note with one more option to try.
func (n Note) Trying(name, value string) Note {
	n.Try = with(n.Try, Setting{name, value})
	return n
}

// Texts returns the text of each note.
func Texts(notes []Note) []string {
	var texts []string
	for _, note := range notes {
		texts = append(texts, note.Text)
	}
	return texts
}

// with appends to a copy, since notes and errors are passed by value and may share their list.
func with(settings []Setting, more Setting) []Setting {
	return append(settings[:len(settings):len(settings)], more)
}
