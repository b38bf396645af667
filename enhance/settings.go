package enhance

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/notice"
)

// Param describes one setting of a method, for help texts.
type Param struct {
	// Name is the key that [New] takes.
	Name string
	// Default is the value that applies when none is given.
	Default string
	// Help says in a few words what the setting does.
	Help string
}

// A setting ties a [Param] to a field of a method.
type setting struct {
	Param
	// parse sets the field from text.
	parse func(text string) error
	// resolve gives a zero field its default, and checks any other value.
	resolve func() error
}

// largestWeight bounds settings that have no limit of their own, so that float32 holds their squares.
const largestWeight = 1e9

// The most steps, rounds or epochs, and the most neighbours, that a setting may ask for.
const maxSteps, maxNeighbours = 1_000_000, 2000

// begin is how a method that needs features starts: it fills in the defaults, then checks settings and input.
func begin(ctx context.Context, in Input, settings []setting) error {
	if err := beginWithAnyFeatures(ctx, in, settings); err != nil {
		return err
	}
	if _, cols := in.Features.Dims(); cols == 0 {
		return notice.Errorf(notice.BadData, "features: there are no columns").Trying("method", "posterior")
	}
	return nil
}

// beginWithAnyFeatures is [begin] for a method that also takes features with no columns.
func beginWithAnyFeatures(ctx context.Context, in Input, settings []setting) error {
	for _, s := range settings {
		if err := s.resolve(); err != nil {
			return err
		}
	}
	if err := in.check(); err != nil {
		return err
	}
	return ctx.Err()
}

// number is a setting that takes any positive value.
func number(name string, field *float64, fallback float64, help string) setting {
	return between(name, field, fallback, 0, largestWeight, help)
}

// between is a setting that takes a value strictly between lo and hi.
func between(name string, field *float64, fallback, lo, hi float64, help string) setting {
	return newSetting(name, field, fallback, help, fmt.Sprintf("a number above %g and below %g", lo, hi),
		func(text string) (float64, error) { return strconv.ParseFloat(text, 64) },
		func(v float64) bool { return v > lo && v < hi })
}

// count is a setting that takes a whole number from 1 to most.
func count(name string, field *int, fallback, most int, help string) setting {
	return newSetting(name, field, fallback, help, fmt.Sprintf("a whole number from 1 to %d", most),
		strconv.Atoi, func(v int) bool { return v >= 1 && v <= most })
}

// toggle is a setting that is off by default.
func toggle(name string, field *bool, help string) setting {
	return newSetting(name, field, false, help, "true or false", strconv.ParseBool, func(bool) bool { return true })
}

// choice is a setting that takes one of a few words. It stays empty by default, for the method to decide.
func choice[T ~string](name string, field *T, words []string, help string) setting {
	return newSetting(name, field, "", help, "one of "+strings.Join(words, ", "),
		func(text string) (T, error) { return T(text), nil },
		func(v T) bool { return slices.Contains(words, string(v)) })
}

// derived describes a default that depends on the data. The field stays zero for the method to fill.
func (s setting) derived(rule string) setting {
	s.Default = rule
	return s
}

func newSetting[T comparable](name string, field *T, fallback T, help, want string,
	parse func(string) (T, error), valid func(T) bool) setting {
	refuse := func(value any) error {
		return notice.Errorf(notice.BadOption, "parameter %s must be %s, not %v", name, want, value)
	}
	return setting{
		Param: Param{Name: name, Default: fmt.Sprint(fallback), Help: help},
		parse: func(text string) error {
			v, err := parse(text)
			if err != nil || !valid(v) {
				return refuse(strconv.Quote(text))
			}
			*field = v
			return nil
		},
		resolve: func() error {
			var zero T
			if *field == zero {
				*field = fallback
			} else if !valid(*field) {
				return refuse(*field)
			}
			return nil
		},
	}
}

// fillDefaults gives zero fields their defaults. It leaves bad values for [begin] to report.
func fillDefaults(settings []setting) {
	for _, s := range settings {
		_ = s.resolve()
	}
}
