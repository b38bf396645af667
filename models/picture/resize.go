package picture

import (
	"image"
	"math"

	"golang.org/x/image/draw"

	"github.com/clip2le/clip2le/internal/kernel"
)

// Pillow's filters.
var (
	bilinear = draw.BiLinear
	bicubic  = draw.CatmullRom
	lanczos  = &draw.Kernel{Support: 3, At: func(t float64) float64 { return sinc(t) * sinc(t/3) }}
)

func sinc(t float64) float64 {
	if t == 0 {
		return 1
	}
	return math.Sin(math.Pi*t) / (math.Pi * t)
}

// taps gives one resized pixel on an axis as a weighted sum of the stored pixels from first on.
type taps struct {
	first   int
	weights []float32
}

// axisTaps returns the taps of pixels lo to hi-1 on an axis that is resized from one length to another.
// When the axis shrinks, the filter widens as much, so that every stored pixel counts.
func axisTaps(from, to, lo, hi int, filter *draw.Kernel) []taps {
	step := float64(from) / float64(to)
	widening := max(step, 1)
	var list []taps
	for i := lo; i < hi; i++ {
		centre := (float64(i) + 0.5) * step
		reach := filter.Support * widening
		t := taps{first: max(int(centre-reach+0.5), 0)}
		for j := t.first; j < min(int(centre+reach+0.5), from); j++ {
			distance := math.Abs(float64(j)+0.5-centre) / widening
			t.weights = append(t.weights, float32(filter.At(min(distance, filter.Support))))
		}
		kernel.Scale(t.weights, 1/kernel.Sum(t.weights), t.weights)
		list = append(list, t)
	}
	return list
}

// resize returns the part crop of the picture at a new size. Unlike [draw.Kernel.Scale] it computes
// only that part: a long thin image would otherwise grow without bound when its short side is enlarged.
func (p *Picture) resize(size image.Point, crop image.Rectangle, filter *draw.Kernel) *image.RGBA {
	result := image.NewRGBA(image.Rectangle{Max: crop.Size()})
	columns := axisTaps(p.size.X, size.X, crop.Min.X, crop.Max.X, filter)
	rows := axisTaps(p.size.Y, size.Y, crop.Min.Y, crop.Max.Y, filter)

	narrowed := make([][]float32, p.size.Y) // The stored rows at the new width, made when first needed.
	stored, sum := make([]uint8, channels*p.size.X), make([]float32, channels*len(columns))
	for y, t := range rows {
		clear(sum)
		for k, weight := range t.weights {
			if narrowed[t.first+k] == nil {
				p.row(stored, t.first+k)
				narrowed[t.first+k] = resizeRow(stored, columns)
			}
			kernel.Axpy(sum, weight, narrowed[t.first+k])
		}
		for x := range columns {
			rgb := sum[channels*x:]
			copy(result.Pix[result.PixOffset(x, y):], []uint8{toByte(rgb[0]), toByte(rgb[1]), toByte(rgb[2]), math.MaxUint8})
		}
	}
	return result
}

// resizeRow rounds to bytes, as Pillow does between its two passes.
func resizeRow(stored []uint8, columns []taps) []float32 {
	row := make([]float32, 0, channels*len(columns))
	for _, t := range columns {
		var r, g, b float32
		for k, weight := range t.weights {
			pixel := stored[channels*(t.first+k):][:channels]
			r += weight * float32(pixel[0])
			g += weight * float32(pixel[1])
			b += weight * float32(pixel[2])
		}
		row = append(row, float32(toByte(r)), float32(toByte(g)), float32(toByte(b)))
	}
	return row
}
