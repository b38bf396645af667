package picture

import (
	"image"
	"image/color"
	"math"
)

// lightDrawing is the mean luma, of 255, from which a drawing would fade on white. It lies well above the
// middle, so that cut-out photographs and coloured icons all get the same ground.
const lightDrawing = 192

// onGround lays what is transparent on white, or on black if the drawing itself is light. rows gives the colours under img's alpha.
func onGround(img image.Image, rows rowReader) rowReader {
	source, ok := img.(interface {
		image.RGBA64Image
		Opaque() bool
	})
	if !ok || source.Opaque() {
		return rows
	}
	bounds := img.Bounds()
	alphaAt := func(x, y int) float32 {
		return float32(source.RGBA64At(bounds.Min.X+x, bounds.Min.Y+y).A) / math.MaxUint16
	}
	ground := float32(math.MaxUint8)
	if meanLuma(bounds.Size(), rows, alphaAt) >= lightDrawing {
		ground = 0
	}
	return func(dst []uint8, y int) {
		rows(dst, y)
		for x := range bounds.Dx() {
			alpha := alphaAt(x, y)
			for c := channels * x; c < channels*(x+1); c++ {
				dst[c] = toByte(alpha*float32(dst[c]) + (1-alpha)*ground)
			}
		}
	}
}

// meanLuma weighs each pixel by its alpha. It is 0 for an image in which nothing is drawn.
func meanLuma(size image.Point, rows rowReader, alphaAt func(x, y int) float32) float64 {
	var sum, weight float64
	row := make([]uint8, channels*size.X)
	for y := range size.Y {
		rows(row, y)
		for x := range size.X {
			luma, _, _ := color.RGBToYCbCr(row[channels*x], row[channels*x+1], row[channels*x+2])
			alpha := float64(alphaAt(x, y))
			sum += alpha * float64(luma)
			weight += alpha
		}
	}
	if weight == 0 {
		return 0
	}
	return sum / weight
}
