package configs

import "fmt"

// InputError marks an error that the user mends by changing a flag, a setting
// or an input file. The command exits with 2 for it.
type InputError struct{ Err error }

func (e *InputError) Error() string { return e.Err.Error() }

func (e *InputError) Unwrap() error { return e.Err }

// Invalidf formats an [InputError]. The message names the cause and the next step.
func Invalidf(format string, args ...any) error {
	return &InputError{fmt.Errorf(format, args...)}
}
