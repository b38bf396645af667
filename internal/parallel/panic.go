package parallel

import (
	"fmt"
	"runtime/debug"

	"github.com/clip2le/clip2le/notice"
)

// Fault is the kind of a [PanicError].
const Fault notice.Kind = "internal-fault"

// PanicError is a panic that was turned into an error.
type PanicError struct {
	Value any
	// Stack is that of the goroutine that panicked first.
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("internal fault, please report it: %v\n%s", e.Value, e.Stack)
}

// Unwrap gives the error its kind.
func (e *PanicError) Unwrap() error { return notice.Errorf(Fault, "%v", e.Value) }

// Recover turns a panic into a [*PanicError] in err. An exported function that starts long work defers it.
// A matrix that was refused for lack of memory is no fault, and gives its own error.
func Recover(err *error) {
	value := recover()
	if value == nil {
		return
	}
	fault := asPanicError(value)
	*err = fault
	if refusal, ok := fault.Value.(*notice.Error); ok && refusal.Kind == notice.TooLarge {
		*err = refusal
	}
}

// asPanicError must be called while the panic unwinds, so that the stack still shows its origin.
func asPanicError(value any) *PanicError {
	if passedOn, ok := value.(*PanicError); ok {
		return passedOn
	}
	return &PanicError{Value: value, Stack: debug.Stack()}
}
