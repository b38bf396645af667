// Package array turns the named arrays of a MAT or NumPy file into one table.
package array

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/matrix"
)

// Array is a variable whose values have not been read yet. At most one of its functions is set.
type Array struct {
	// Name has dots between the names of enclosing structs.
	Name  string
	Shape []int
	// Dense opens the values, which are stored as Type says.
	Dense       func() (io.Reader, error)
	Type        Type
	ColumnMajor bool
	// Sparse returns a sparse matrix, or its transpose if ColumnMajor is set.
	Sparse func() (*matrix.Sparse, error)
	// Strings returns a list of texts.
	Strings func() ([]string, error)
	// Unreadable says what the variable is if no function is set: "complex".
	Unreadable string
}

func (a *Array) numeric() bool { return a.Dense != nil || a.Sparse != nil }

// String describes the array: "data (502 x 68)".
func (a *Array) String() string {
	if a.Unreadable != "" {
		return fmt.Sprintf("%s (%s)", a.Name, a.Unreadable)
	}
	dims := make([]string, len(a.Shape))
	for i, d := range a.Shape {
		dims[i] = strconv.Itoa(d)
	}
	return fmt.Sprintf("%s (%s)", a.Name, strings.Join(dims, " x "))
}

// Count returns the product of the sizes, or a value above any limit if that would overflow.
func Count(shape []int) int {
	const huge = 1 << 50
	count := 1.0
	for _, d := range shape {
		count = min(count*float64(d), huge)
	}
	return int(count)
}

// Type is how a number is stored.
type Type struct {
	// Kind is 'f' for floating point, 'i' for signed and 'u' for unsigned.
	Kind  byte
	Size  int
	Order binary.ByteOrder
}

// Decode fills dst from the first len(dst) numbers of raw.
func (t Type) Decode(dst []float64, raw []byte) {
	// Nearly all large arrays are of these two types, and a loop of their own is four times as fast.
	switch {
	case t.Kind == 'f' && t.Order == binary.LittleEndian && t.Size == 4:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case t.Kind == 'f' && t.Order == binary.LittleEndian && t.Size == 8:
		for i := range dst {
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
		}
	default:
		t.decodeAny(dst, raw)
	}
}

// decodeAny is [Type.Decode] for every type.
func (t Type) decodeAny(dst []float64, raw []byte) {
	for i := range dst {
		var bits uint64
		switch b := raw[i*t.Size:]; t.Size {
		case 1:
			bits = uint64(b[0])
		case 2:
			bits = uint64(t.Order.Uint16(b))
		case 4:
			bits = uint64(t.Order.Uint32(b))
		default:
			bits = t.Order.Uint64(b)
		}
		switch unused := 64 - 8*t.Size; {
		case t.Kind == 'u':
			dst[i] = float64(bits)
		case t.Kind == 'i':
			dst[i] = float64(int64(bits<<unused) >> unused)
		case t.Size == 8:
			dst[i] = math.Float64frombits(bits)
		case t.Size == 4:
			dst[i] = float64(math.Float32frombits(uint32(bits)))
		default:
			dst[i] = half(uint16(bits))
		}
	}
}

// longDigits returns the digits of a whole number that has more than its float64 keeps, as an id may, or else nil.
func (t Type) longDigits(raw []byte, rounded float64) []byte {
	switch {
	case math.Abs(rounded) < 1<<53:
		return nil
	case t.Kind == 'u':
		return strconv.AppendUint(nil, t.Order.Uint64(raw), 10)
	}
	return strconv.AppendInt(nil, int64(t.Order.Uint64(raw)), 10)
}

func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	v := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		v = math.Inf(1)
	case exponent == 0x1f:
		v = math.NaN()
	}
	if bits>>15 == 1 {
		return -v
	}
	return v
}

// ErrCutOff reports a file that ends before its header says it should.
var ErrCutOff = errors.New("the file is cut off or damaged")

// ReadFull is io.ReadFull with [ErrCutOff] for an early end.
func ReadFull(r io.Reader, buf []byte) error {
	_, err := io.ReadFull(r, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutOff
	}
	return err
}
