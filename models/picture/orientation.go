package picture

import "image"

// orientation says how the stored pixels lie in the upright picture.
type orientation struct {
	// transposed says that stored rows are upright columns.
	transposed bool
	// flipX and flipY say that the stored columns, or rows, run backwards.
	flipX, flipY bool
}

// orientations holds the values of the EXIF tag. The first, 1, is upright.
var orientations = map[int]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transposed: true},
	6: {transposed: true, flipY: true},
	7: {transposed: true, flipX: true, flipY: true},
	8: {transposed: true, flipX: true},
}

// upright returns a copy of the stored pixels the right way up, or the picture itself if it is so already.
func (o orientation) upright(stored *Picture) *Picture {
	if o == (orientation{}) {
		return stored
	}
	size := stored.size
	stepX, stepY := channels, channels*size.X // How far in the copy one stored column, or row, moves a pixel.
	if o.transposed {
		size = image.Pt(size.Y, size.X)
		stepX, stepY = channels*size.X, channels
	}
	corner := 0
	if o.flipX {
		corner += (stored.size.X - 1) * stepX
		stepX = -stepX
	}
	if o.flipY {
		corner += (stored.size.Y - 1) * stepY
		stepY = -stepY
	}
	pix, row := make([]uint8, channels*size.X*size.Y), make([]uint8, channels*stored.size.X)
	for y := range stored.size.Y {
		stored.row(row, y)
		for x := range stored.size.X {
			copy(pix[corner+x*stepX+y*stepY:][:channels], row[channels*x:][:channels])
		}
	}
	return &Picture{size, func(dst []uint8, y int) { copy(dst, pix[channels*size.X*y:]) }}
}
