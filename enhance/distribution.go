package enhance

import "github.com/clip2le/clip2le/matrix"

// Distribution returns each row's soft label, as in the [Result] that holds the fit. The caller must not change it.
func (f *Fit) Distribution() *matrix.Dense { return f.result }
