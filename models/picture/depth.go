package picture

import (
	"image"
	"image/color"
	"iter"
	"math"

	"golang.org/x/image/draw"
)

// toEightBits returns an image with a byte for each channel, whose colours are not multiplied by its alpha.
func toEightBits(img image.Image) image.Image {
	switch img := img.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64:
		return stretched(img)
	case *image.RGBA:
		if !img.Opaque() {
			straight := image.NewNRGBA(img.Rect)
			draw.Copy(straight, img.Rect.Min, img, img.Rect, draw.Src, nil)
			return straight
		}
	}
	return img
}

// stretched spreads the levels that a 16-bit image uses from black to white, all channels alike. Scanners and
// microscopes fill only a part of the 16 bits, so that their upper byte alone is nearly flat.
func stretched(img image.Image) *image.NRGBA {
	counts := make([]int, math.MaxUint16+1)
	for _, c := range deepPixels(img) {
		if c.A > 0 {
			counts[c.R]++
			counts[c.G]++
			counts[c.B]++
		}
	}
	low, high := usedLevels(counts)
	level := func(v uint16) uint8 { return toByte(math.MaxUint8 * float32(int(v)-low) / float32(high-low)) }
	result := image.NewNRGBA(img.Bounds())
	for at, c := range deepPixels(img) {
		result.SetNRGBA(at.X, at.Y, color.NRGBA{level(c.R), level(c.G), level(c.B), uint8(c.A >> 8)})
	}
	return result
}

func deepPixels(img image.Image) iter.Seq2[image.Point, color.NRGBA64] {
	return func(yield func(image.Point, color.NRGBA64) bool) {
		bounds := img.Bounds()
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			for x := bounds.Min.X; x < bounds.Max.X; x++ {
				if !yield(image.Pt(x, y), color.NRGBA64Model.Convert(img.At(x, y)).(color.NRGBA64)) {
					return
				}
			}
		}
	}
}

// strayShare is the share of values, at each end, that may be a sensor's hot or dead pixels.
const strayShare = 0.001

// usedLevels returns the lowest and the highest level that occur, given the count of each. Stray values widen
// the range of the others by at most its own length at each end. A flat image keeps its level.
func usedLevels(counts []int) (low, high int) {
	low, high = trimmedLevels(counts, 0)
	if low >= high {
		return 0, len(counts) - 1
	}
	innerLow, innerHigh := trimmedLevels(counts, strayShare)
	length := innerHigh - innerLow
	if length == 0 { // The few other values are all that the image shows.
		return low, high
	}
	return max(low, innerLow-length), min(high, innerHigh+length)
}

// trimmedLevels returns the ends of the values that are left once a share of them is dropped at each end.
func trimmedLevels(counts []int, share float64) (low, high int) {
	total := 0
	for _, count := range counts {
		total += count
	}
	dropped, below := int(share*float64(total)), 0
	for level, count := range counts {
		if below <= dropped {
			low = level
		}
		if below < total-dropped {
			high = level
		}
		below += count
	}
	return low, high
}
