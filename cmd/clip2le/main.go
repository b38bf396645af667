// Command clip2le turns 0/1 labels into label distributions.
//
// Results go to standard output; progress and notes go to standard error. The
// exit status is 0 for success, 1 for a failure and 2 for wrong usage.
package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/clip2le/clip2le/internal/parallel"
)

func main() {
	limitHeap()
	a := newApp(os.Args[1:], os.Stdout, os.Stderr)
	os.Exit(a.run(untilSignal(func() int { return a.fail(interrupted) })))
}

func newApp(args []string, stdout, stderr io.Writer) *app {
	return &app{console: console{adviser: adviser{args: args}, stdout: stdout, stderr: stderr}}
}

// run runs the command line and returns the exit status.
func (a *app) run(ctx context.Context) int {
	root := a.rootCommand()
	root.SetArgs(a.args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	err := func() (err error) {
		defer parallel.Recover(&err)
		return root.ExecuteContext(ctx)
	}()
	a.clearBar()
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		err = interrupted
	case readerLeft(err):
		return 0 // the reader has all that it wants, as head does
	case !a.started:
		err = usageError{err}
	}
	return a.fail(err)
}

// readerLeft reports whether err is from writing to a pipe, as against a connection, that nobody reads any more.
func readerLeft(err error) bool {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(pathErr, syscall.EPIPE)
}
