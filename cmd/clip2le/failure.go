package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/notice"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// The kinds of the errors that bring none of their own.
const (
	interrupted notice.Kind = "interrupted"
	notFound    notice.Kind = "not-found"
	failed      notice.Kind = "failed"
)

// usageError marks a fault in the command line, as against one in the data.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errorEvent is an error as --progress json gives it.
type errorEvent struct {
	Event  string           `json:"event"`
	Kind   notice.Kind      `json:"kind"`
	Text   string           `json:"text"`
	Try    []notice.Setting `json:"try,omitempty"`
	Status int              `json:"status"`
}

func describe(err error) errorEvent {
	e := errorEvent{Event: "error", Kind: failed, Text: strings.TrimSpace(err.Error()), Status: exitFailure}
	_, misused := errors.AsType[usageError](err)
	_, undeclared := errors.AsType[*dataset.UndeclaredError](err)
	if misused || undeclared {
		e.Kind, e.Status = notice.BadOption, exitUsage
	}
	if kind, ok := errors.AsType[notice.Kind](err); ok {
		e.Kind = kind
	}
	if errors.Is(err, fs.ErrNotExist) {
		e.Kind = notFound
	}
	if typed, ok := errors.AsType[*notice.Error](err); ok {
		e.Try = typed.Try
	}
	return e
}

// fail prints the error that ends the run, and returns the exit status.
func (c *console) fail(err error) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.clear()
	e := describe(err)
	if c.progress == progressJSON {
		c.emit(e)
		return e.Status
	}
	text := c.advise(e.Text, e.Try)
	if errors.Is(err, dataset.ErrAmbiguous) {
		text = e.Text + c.commandsFor(e.Try)
	}
	if undeclared, ok := errors.AsType[*dataset.UndeclaredError](err); ok && undeclared.Spec != "" {
		text += "\nIf that is right, run:\n  " + c.commandWith("--labels", undeclared.Spec)
	}
	fmt.Fprintln(c.stderr, "clip2le:", visible.Text(text))
	return e.Status
}
