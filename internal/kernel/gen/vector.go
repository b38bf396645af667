package main

import "math"

func vectorFunctions() []function {
	unary := func(name string, f func(b *body, x *value) *value) loop {
		return loop{name: name, pointers: "dst x", unroll: 2, describe: func(b *body) { b.store(0, f(b, b.load(1))) }}
	}
	binary := func(name string, f func(b *body, x, y *value) *value) loop {
		return loop{name: name, pointers: "dst x y", unroll: 2, describe: func(b *body) { b.store(0, f(b, b.load(1), b.load(2))) }}
	}
	plain := func(name string, op opcode) loop {
		return binary(name, func(b *body, x, y *value) *value { return b.do(op, x, y) })
	}
	loops := []loop{
		plain("add", opAdd), plain("sub", opSub), plain("multiply", opMul), plain("divide", opDiv),
		binary("maximum", func(b *body, x, y *value) *value { return b.do(opMax, y, x) }),
		binary("minimum", func(b *body, x, y *value) *value { return b.do(opMin, y, x) }),
		binary("mulAdd", func(b *body, x, y *value) *value { return b.do(opFMA, b.load(0), x, y) }),
		binary("addReLU", func(b *body, x, y *value) *value { return b.do(opMax, b.number(0), b.do(opAdd, x, y)) }),
		binary("reluGrad", func(b *body, grad, out *value) *value {
			zero := b.number(0)
			return b.do(opSelect, zero, out, grad, zero)
		}),
		binary("tanhGrad", func(b *body, grad, out *value) *value {
			return b.do(opMul, grad, b.do(opSub, b.number(1), b.do(opMul, out, out)))
		}),
		unary("sqrt", func(b *body, x *value) *value { return b.do(opSqrt, x) }),
		unary("exp", (*body).exp), unary("log", (*body).log), unary("tanh", (*body).tanh), unary("sigmoid", (*body).sigmoid),
		{name: "scale", pointers: "dst x", floats: "alpha", unroll: 4, describe: func(b *body) {
			b.store(0, b.do(opMul, b.scalars[0], b.load(1)))
		}},
		{name: "axpy", pointers: "dst x", floats: "alpha", unroll: 4, describe: scaledSum},
		{name: "axpy4", pointers: "dst x0 x1 x2 x3", floats: "a0 a1 a2 a3", unroll: 4, describe: scaledSum},
		{name: "affine", pointers: "dst x", floats: "alpha beta", unroll: 4, describe: func(b *body) {
			b.store(0, b.do(opFMA, b.scalars[1], b.scalars[0], b.load(1)))
		}},
		{name: "axpby", pointers: "dst x y", floats: "alpha beta", unroll: 4, describe: func(b *body) {
			b.store(0, b.do(opFMA, b.do(opMul, b.scalars[1], b.load(2)), b.scalars[0], b.load(1)))
		}},
		{name: "clamp", pointers: "dst x", floats: "lo hi", unroll: 4, describe: func(b *body) {
			b.store(0, b.do(opMin, b.scalars[1], b.do(opMax, b.scalars[0], b.load(1))))
		}},
		{name: "sum", pointers: "x", unroll: 4, reduces: true, describe: func(b *body) {
			b.keep(b.do(opAdd, b.total, b.load(0)))
		}},
		{name: "max", pointers: "x", unroll: 4, reduces: true, fold: opMax, start: math.Inf(-1), describe: func(b *body) {
			b.keep(b.do(opMax, b.load(0), b.total))
		}},
		{name: "dot", pointers: "x y", unroll: 3, reduces: true, describe: func(b *body) {
			b.keep(b.do(opFMA, b.total, b.load(0), b.load(1)))
		}},
		{name: "squaredDistance", pointers: "x y", unroll: 3, reduces: true, describe: func(b *body) {
			d := b.do(opSub, b.load(0), b.load(1))
			b.keep(b.do(opFMA, b.total, d, d))
		}},
		{name: "expSum", pointers: "dst x", floats: "alpha beta", unroll: 2, reduces: true, describe: func(b *body) {
			e := b.exp(b.do(opFMA, b.scalars[1], b.scalars[0], b.load(1)))
			b.store(0, e)
			b.keep(b.do(opAdd, b.total, e))
		}},
		{name: "adam", pointers: "w grad m v", floats: "beta1 rest1 beta2 rest2 rate correction epsilon shrink floor", unroll: 1, describe: adam},
	}
	var functions []function
	for _, l := range loops {
		functions = append(functions, l.function())
	}
	return functions
}

// scaledSum adds each array in turn, times its scalar, to the first.
func scaledSum(b *body) {
	sum := b.load(0)
	for i, alpha := range b.scalars {
		sum = b.do(opFMA, sum, alpha, b.load(1+i))
	}
	b.store(0, sum)
}

const signBit = 1 << 31

func (b *body) abs(x *value) *value { return b.do(opAnd, x, b.pattern(signBit-1)) }

func adam(b *body) {
	s := b.scalars
	beta1, rest1, beta2, rest2, rate, correction, epsilon, shrink, floor := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8]
	grad := b.load(1)
	v := b.do(opFMA, b.do(opMul, beta2, b.load(3)), b.do(opMul, rest2, grad), grad)
	v = b.do(opSelect, v, floor, b.number(0), v)
	b.store(3, v)
	m := b.do(opFMA, b.do(opMul, beta1, b.load(2)), rest1, grad)
	m = b.do(opSelect, b.abs(m), floor, b.number(0), m)
	b.store(2, m)
	root := b.do(opAdd, b.do(opSqrt, b.do(opMul, v, correction)), epsilon)
	step := b.do(opDiv, b.do(opMul, rate, m), root)
	b.store(0, b.do(opSub, b.do(opMul, shrink, b.load(0)), step))
}

// polynomial evaluates the coefficients, highest power first, by Horner's rule.
func (b *body) polynomial(x *value, coefficients ...float64) *value {
	p := b.number(coefficients[0])
	for _, c := range coefficients[1:] {
		p = b.do(opFMA, b.number(c), p, x)
	}
	return p
}

// ln2High is log 2 to nine bits, so that its product with an exponent is exact.
const ln2High = 355.0 / 512

// reduce splits x into n log 2 + r, with |r| at most log(2)/2, and returns r and 2^(n+shift).
func (b *body) reduce(x *value, shift float64) (r, power *value) {
	// Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the lowest bits.
	rounder := 3<<22 + 127 + shift
	t := b.do(opFMA, b.number(rounder), x, b.number(math.Log2E))
	n := b.do(opSub, t, b.number(rounder))
	power = b.do(opToExponent, t)
	r = b.do(opFMA, x, n, b.number(-ln2High))
	return b.do(opFMA, r, n, b.number(ln2High-math.Ln2)), power
}

// exp computes 2 exp(r) * 2^(n-1). The halved power stays finite at the top of
// the range, and becomes zero just before the result would be subnormal.
func (b *body) exp(x *value) *value {
	x = b.do(opMin, b.number(89), b.do(opMax, b.number(-87.3), x))
	r, power := b.reduce(x, -1)
	return b.do(opMul, b.polynomial(r, 2.0/5040, 2.0/720, 2.0/120, 2.0/24, 2.0/6, 1, 2, 2), power)
}

func (b *body) sigmoid(x *value) *value {
	e := b.exp(b.do(opSub, b.number(0), x))
	one := b.number(1)
	return b.do(opDiv, one, b.do(opAdd, one, e))
}

// tanh computes e / (e + 2) with e = exp(2|x|) - 1, which keeps its precision near zero.
func (b *body) tanh(x *value) *value {
	sign := b.do(opAnd, x, b.pattern(signBit))
	size := b.do(opMin, b.number(10), b.abs(x))
	r, power := b.reduce(b.do(opAdd, size, size), 0)
	q := b.do(opMul, b.polynomial(r, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1), r)
	e := b.do(opFMA, b.do(opSub, power, b.number(1)), power, q)
	return b.do(opOr, sign, b.do(opDiv, e, b.do(opAdd, e, b.number(2))))
}

// log splits x into m * 2^n with m near 1, and sums the series of 2 atanh((m-1)/(m+1)).
func (b *body) log(x *value) *value {
	const smallestNormal = 0x1p-126
	normal := b.do(opSelect, x, b.number(smallestNormal), b.do(opMul, x, b.number(1<<23)), x)
	exponent := b.do(opFromExponent, b.do(opSubInt, normal, b.number(1/math.Sqrt2)))
	m := b.do(opSubInt, normal, b.do(opToExponent, exponent))
	n := b.do(opToFloat, exponent)
	n = b.do(opSelect, x, b.number(smallestNormal), b.do(opSub, n, b.number(23)), n)
	s := b.do(opDiv, b.do(opSub, m, b.number(1)), b.do(opAdd, m, b.number(1)))
	y := b.do(opMul, b.polynomial(b.do(opMul, s, s), 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2), s)
	y = b.do(opFMA, y, n, b.number(math.Ln2-ln2High))
	y = b.do(opFMA, y, n, b.number(ln2High))
	y = b.do(opSelect, x, b.number(math.Inf(1)), y, x)
	y = b.do(opSelect, x, b.number(math.SmallestNonzeroFloat32), b.number(math.Inf(-1)), y)
	return b.do(opSelect, x, b.number(0), b.pattern(0x7fc00000), y)
}
