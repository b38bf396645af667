package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

var little = binary.LittleEndian

// converter turns a value that is not null into the cell that a text file would have.
type converter func(parquet.Value) source.Cell

const secondsPerDay = 24 * 60 * 60

// converterFor also reports whether the type is a number.
func converterFor(kind parquet.Kind, logical any) (convert converter, numeric bool) {
	switch l := logical.(type) {
	case *format.DateType:
		return func(v parquet.Value) source.Cell { return moment(time.Unix(int64(v.Int32())*secondsPerDay, 0)) }, false
	case *format.TimestampType:
		tick := int64(l.Unit.Value.Duration())
		perSecond := int64(time.Second) / tick
		return func(v parquet.Value) source.Cell {
			return moment(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*tick))
		}, false
	case *format.DecimalType:
		scale := math.Pow10(int(l.Scale))
		return func(v parquet.Value) source.Cell { return source.Cell{Number: unscaled(v) / scale} }, true
	case *format.Float16Type:
		return func(v parquet.Value) source.Cell {
			var x [1]float64
			array.Type{Kind: 'f', Size: 2, Order: little}.Decode(x[:], v.ByteArray())
			return source.Cell{Number: x[0]}
		}, true
	case *format.UUIDType:
		return func(v parquet.Value) source.Cell {
			b := v.ByteArray()
			return source.Cell{Text: fmt.Appendf(nil, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])}
		}, false
	case *format.IntType:
		if !l.IsSigned {
			return unsigned, true
		}
	}
	return physical(kind)
}

func physical(kind parquet.Kind) (convert converter, numeric bool) {
	switch kind {
	case parquet.Boolean:
		words := map[bool][]byte{false: []byte("false"), true: []byte("true")}
		return func(v parquet.Value) source.Cell { return source.Cell{Text: words[v.Boolean()]} }, false
	case parquet.Float:
		return func(v parquet.Value) source.Cell { return source.Cell{Number: float64(v.Float())} }, true
	case parquet.Double:
		return func(v parquet.Value) source.Cell { return source.Cell{Number: v.Double()} }, true
	case parquet.Int32:
		return func(v parquet.Value) source.Cell { return source.Cell{Number: float64(v.Int32())} }, true
	case parquet.Int64:
		return signed, true
	case parquet.Int96: // Spark's timestamps: nanoseconds, then the Julian day
		const julian1970 = 2440588
		return func(v parquet.Value) source.Cell {
			t := v.Int96()
			return moment(time.Unix((int64(t[2])-julian1970)*secondsPerDay, int64(t[1])<<32|int64(t[0])))
		}, false
	}
	return textOrBytes, false
}

// textOrBytes trims text, and leaves other bytes, such as an image's, whole.
func textOrBytes(v parquet.Value) source.Cell {
	content := v.ByteArray()
	if trimmed := source.TextCell(content); len(trimmed.Text) == len(content) || utf8.Valid(content) {
		return trimmed
	}
	return source.Cell{Text: content}
}

func moment(t time.Time) source.Cell { return source.Cell{Text: []byte(cell.FormatDate(t))} }

// Integers from here on become text, so that an id keeps all its digits.
const inexact = 1 << 53

func signed(v parquet.Value) source.Cell {
	if n := v.Int64(); n >= inexact || n <= -inexact {
		return source.Cell{Text: strconv.AppendInt(nil, n, 10)}
	}
	return source.Cell{Number: float64(v.Int64())}
}

func unsigned(v parquet.Value) source.Cell {
	if v.Kind() == parquet.Int32 {
		return source.Cell{Number: float64(v.Uint32())}
	}
	if v.Uint64() >= inexact {
		return source.Cell{Text: strconv.AppendUint(nil, v.Uint64(), 10)}
	}
	return source.Cell{Number: float64(v.Uint64())}
}

// unscaled returns a decimal's digits. As bytes they are big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	digits, _ := n.Float64()
	return digits
}
