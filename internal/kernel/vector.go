package kernel

import "math"

// Dot returns the sum of a[i] * b[i].
func Dot(a, b []float32) (s float32) {
	if n := len(a); active.asm {
		return dotAsm(n, first(a, n), first(b, n))
	}
	for i, v := range a {
		s += v * b[i]
	}
	return s
}

// SquaredDistance returns the sum of (a[i] - b[i])².
func SquaredDistance(a, b []float32) (s float32) {
	if n := len(a); active.asm {
		return squaredDistanceAsm(n, first(a, n), first(b, n))
	}
	for i, v := range a {
		s += (v - b[i]) * (v - b[i])
	}
	return s
}

// Sum returns the sum of x.
func Sum(x []float32) (s float32) {
	if n := len(x); active.asm {
		return sumAsm(n, first(x, n))
	}
	for _, v := range x {
		s += v
	}
	return s
}

// Max returns the largest value of x, or -Inf if x is empty. It passes over NaN.
func Max(x []float32) float32 {
	if n := len(x); active.asm {
		return maxAsm(n, first(x, n))
	}
	m := float32(math.Inf(-1))
	for _, v := range x {
		if v > m {
			m = v
		}
	}
	return m
}

// Axpy adds alpha * x to dst.
func Axpy(dst []float32, alpha float32, x []float32) {
	if n := len(x); active.asm {
		axpyAsm(n, first(dst, n), first(x, n), alpha)
		return
	}
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// Scale sets dst to alpha * x.
func Scale(dst []float32, alpha float32, x []float32) {
	if n := len(x); active.asm {
		scaleAsm(n, first(dst, n), first(x, n), alpha)
		return
	}
	for i, v := range x {
		dst[i] = alpha * v
	}
}

// Affine sets dst to alpha * x + beta.
func Affine(dst []float32, alpha float32, x []float32, beta float32) {
	if n := len(x); active.asm {
		affineAsm(n, first(dst, n), first(x, n), alpha, beta)
		return
	}
	for i, v := range x {
		dst[i] = alpha*v + beta
	}
}

// Axpby sets dst to alpha * x + beta * y.
func Axpby(dst []float32, alpha float32, x []float32, beta float32, y []float32) {
	if n := len(x); active.asm {
		axpbyAsm(n, first(dst, n), first(x, n), first(y, n), alpha, beta)
		return
	}
	for i, v := range x {
		dst[i] = alpha*v + beta*y[i]
	}
}

// Add sets dst to a + b.
func Add(dst, a, b []float32) {
	if n := len(a); active.asm {
		addAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		dst[i] = v + b[i]
	}
}

// Sub sets dst to a - b.
func Sub(dst, a, b []float32) {
	if n := len(a); active.asm {
		subAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		dst[i] = v - b[i]
	}
}

// Multiply sets dst to a * b.
func Multiply(dst, a, b []float32) {
	if n := len(a); active.asm {
		multiplyAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		dst[i] = v * b[i]
	}
}

// Divide sets dst to a / b.
func Divide(dst, a, b []float32) {
	if n := len(a); active.asm {
		divideAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		dst[i] = v / b[i]
	}
}

// Maximum sets dst to the larger of a and b, or to a where either is NaN.
func Maximum(dst, a, b []float32) {
	if n := len(a); active.asm {
		maximumAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		if b[i] > v {
			v = b[i]
		}
		dst[i] = v
	}
}

// Minimum sets dst to the smaller of a and b, or to a where either is NaN.
func Minimum(dst, a, b []float32) {
	if n := len(a); active.asm {
		minimumAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		if b[i] < v {
			v = b[i]
		}
		dst[i] = v
	}
}

// MulAdd adds a * b to dst.
func MulAdd(dst, a, b []float32) {
	if n := len(a); active.asm {
		mulAddAsm(n, first(dst, n), first(a, n), first(b, n))
		return
	}
	for i, v := range a {
		dst[i] += v * b[i]
	}
}

// Clamp sets dst to src, limited to [lo, hi]. NaN stays NaN.
func Clamp(dst, src []float32, lo, hi float32) {
	if n := len(src); active.asm {
		clampAsm(n, first(dst, n), first(src, n), lo, hi)
		return
	}
	for i, v := range src {
		dst[i] = min(max(v, lo), hi)
	}
}
