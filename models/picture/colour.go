package picture

import (
	"image"
	"image/color"
	"slices"
)

// rowReader writes row y to dst, as red, green and blue for each pixel.
type rowReader func(dst []uint8, y int)

const channels = 3

// rowsOf drops any alpha and keeps the colour under it, as Pillow's convert("RGB") does.
func rowsOf(decoded image.Image, format string) rowReader {
	switch img := decoded.(type) {
	case *image.YCbCr:
		return yCbCrRows(img, format == "webp")
	case *image.NYCbCrA:
		return yCbCrRows(&img.YCbCr, format == "webp")
	case *image.NRGBA:
		return packedRows(img.Pix, img.Stride)
	case *image.RGBA:
		return packedRows(img.Pix, img.Stride)
	}
	return anyRows(decoded)
}

// showHiddenColour gives a GIF's transparent entry its colour, which the decoder makes black and the header has.
func showHiddenColour(decoded image.Image, header image.Config) {
	img, ok := decoded.(*image.Paletted)
	if !ok {
		return
	}
	global, _ := header.ColorModel.(color.Palette)
	hidden := slices.Index(img.Palette, color.Color(color.RGBA{}))
	if hidden >= 0 && hidden < len(global) {
		img.Palette[hidden] = global[hidden]
	}
}

// packedRows reads pixels of four bytes.
func packedRows(pix []uint8, stride int) rowReader {
	return func(dst []uint8, y int) {
		row := pix[y*stride:]
		for x := range len(dst) / channels {
			copy(dst[channels*x:][:channels], row[4*x:][:channels])
		}
	}
}

func anyRows(img image.Image) rowReader {
	corner := img.Bounds().Min
	return func(dst []uint8, y int) {
		for x := range len(dst) / channels {
			var r, g, b uint32
			switch c := img.At(corner.X+x, corner.Y+y).(type) {
			case color.NRGBA:
				r, g, b = uint32(c.R)<<8, uint32(c.G)<<8, uint32(c.B)<<8
			case color.NRGBA64:
				r, g, b = uint32(c.R), uint32(c.G), uint32(c.B)
			default:
				r, g, b, _ = c.RGBA()
			}
			dst[channels*x], dst[channels*x+1], dst[channels*x+2] = uint8(r>>8), uint8(g>>8), uint8(b>>8)
		}
	}
}

// yCbCrRows interpolates chroma of half the resolution, as libjpeg and libwebp do. Go's own
// conversion repeats each sample, and a model sees those blocks once a small image is enlarged.
func yCbCrRows(img *image.YCbCr, videoRange bool) rowReader {
	halfX := img.SubsampleRatio == image.YCbCrSubsampleRatio420 || img.SubsampleRatio == image.YCbCrSubsampleRatio422
	halfY := img.SubsampleRatio == image.YCbCrSubsampleRatio420 || img.SubsampleRatio == image.YCbCrSubsampleRatio440
	toRGB := jpegToRGB
	if videoRange {
		toRGB = videoToRGB
	}
	width, height := img.Rect.Dx(), img.Rect.Dy()
	near, far := make([]int, width), make([]int, width) // Each pixel's two chroma columns.
	for x := range width {
		near[x], far[x] = img.COffset(x, 0), img.COffset(neighbour(x, width, halfX), 0)
	}
	return func(dst []uint8, y int) {
		nearRow, farRow := img.COffset(0, y), img.COffset(0, neighbour(y, height, halfY))
		// A pixel's centre is a quarter of a sample from the nearest on each axis: weights of 3/4 and 1/4.
		blend := func(plane []uint8, x int) uint8 {
			sum := 9*int(plane[nearRow+near[x]]) + 3*int(plane[nearRow+far[x]]) + 3*int(plane[farRow+near[x]]) + int(plane[farRow+far[x]])
			return uint8((sum + 8 - x%2) / 16) // A half rounds up and down by turns.
		}
		for x, luma := range img.Y[img.YOffset(0, y):][:width] {
			dst[channels*x], dst[channels*x+1], dst[channels*x+2] = toRGB(luma, blend(img.Cb, x), blend(img.Cr, x))
		}
	}
}

// neighbour returns a pixel that has the second nearest chroma sample to pixel i, of n on an axis.
func neighbour(i, n int, halved bool) int {
	switch {
	case !halved:
		return i
	case i%2 == 0:
		return max(i-1, 0)
	}
	return min(i+1, n-1)
}

// jpegToRGB converts from JFIF's full range. It rounds to the nearest byte, which [color.YCbCrToRGB] does not.
func jpegToRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, blue, red := float32(y), float32(cb)-128, float32(cr)-128
	return toByte(luma + 1.402*red), toByte(luma - 0.34414*blue - 0.71414*red), toByte(luma + 1.772*blue)
}

// videoToRGB converts from the range of BT.601, which lossy WebP uses: luma from 16 to 235, and chroma from 16 to 240.
func videoToRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, blue, red := 1.164*(float32(y)-16), float32(cb)-128, float32(cr)-128
	return toByte(luma + 1.596*red), toByte(luma - 0.392*blue - 0.813*red), toByte(luma + 2.017*blue)
}

func toByte(v float32) uint8 { return uint8(min(max(int(v+0.5), 0), 255)) }
