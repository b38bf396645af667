package prepare

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

type vouchedKey struct{}

// Vouch returns a context which says that the matrices have passed [Check], or were computed from
// some that have. Every stage is also a door of its own, and so would otherwise scan them again.
func Vouch(ctx context.Context, checked ...matrix.Matrix) context.Context {
	return context.WithValue(ctx, vouchedKey{}, checked)
}

// Vouched reports whether x itself is among the matrices of the context's latest [Vouch].
func Vouched(ctx context.Context, x matrix.Matrix) bool {
	checked, _ := ctx.Value(vouchedKey{}).([]matrix.Matrix)
	return slices.Contains(checked, x)
}
