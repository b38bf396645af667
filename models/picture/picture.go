// Package picture turns image files into the pixels that a vision model takes, as Pillow and
// Hugging Face's image processors do. It reads JPEG, PNG, GIF, WebP, BMP and TIFF.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Each of these registers its format.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"

	_ "golang.org/x/image/bmp" // And so do these.
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/clip2le/clip2le/models/picture/internal/restarts"
	"github.com/clip2le/clip2le/notice"
)

const (
	// maxPixels admits a photograph of 64 megapixels, which takes up to half a gigabyte to decode.
	maxPixels = 64 << 20
	// MaxSide is JPEG's own limit.
	MaxSide = 65535
	// maxBytes is above the size of the largest image with no compression at all.
	maxBytes = 1 << 30
)

// Stat says why path is no file that could hold an image. An error does not name path.
// Here and below, a path may also be a data URL, which holds the file itself.
func Stat(path string) error {
	if IsDataURL(path) {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Size() > maxBytes:
		return notice.Errorf(notice.TooLarge, "the file has %d bytes, and the limit is %d", info.Size(), maxBytes)
	}
	return nil
}

// ReadFile returns the content of an image file, once its header shows that [Decode] would try it. An error does not name path.
func ReadFile(path string) ([]byte, error) {
	if IsDataURL(path) {
		return readDataURL(path)
	}
	if err := Stat(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	if _, _, err := readHeader(file); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	return content, errors.Unwrap(err)
}

func readHeader(r io.Reader) (header image.Config, format string, err error) {
	header, format, err = image.DecodeConfig(r)
	switch width, height := header.Width, header.Height; {
	case errors.Is(err, image.ErrFormat):
		err = errors.New("not a JPEG, PNG, GIF, WebP, BMP or TIFF image")
	case err != nil:
		err = damaged(format, err)
	case width <= 0 || height <= 0:
		err = errors.New("the image has no pixels")
	case max(width, height) > MaxSide || width*height > maxPixels:
		err = notice.Errorf(notice.TooLarge, "the image has %d by %d pixels, and the limit is %d in all and %d a side; shrink it first",
			width, height, maxPixels, MaxSide)
	}
	return header, format, err
}

func damaged(format string, err error) error {
	return fmt.Errorf("the %s image is damaged, or of a kind that cannot be read (%w)", format, err)
}

// Picture is a decoded image, upright. Of an animation it is the first frame.
type Picture struct {
	size image.Point
	row  rowReader
}

// Decode reads an image file's content as a viewer shows it. What is transparent lies on white, or on
// black if the drawing is light, and a 16-bit image spans the levels that it uses.
func Decode(content []byte) (*Picture, error) {
	f, err := decodeFile(content)
	if err != nil {
		return nil, err
	}
	if f.format == "tiff" {
		mendFax(f.image, f.tags)
	}
	img := toEightBits(f.image)
	return f.upright(onGround(img, rowsOf(img, f.format))), nil
}

// DecodeRaw gives the pixels that models of format 2 were fitted on: the colours under any
// transparency, the upper byte of 16 bits, and a fax as the library reads it.
func DecodeRaw(content []byte) (*Picture, error) {
	f, err := decodeFile(content)
	if err != nil {
		return nil, err
	}
	showHiddenColour(f.image, f.header)
	return f.upright(rowsOf(f.image, f.format)), nil
}

// file is an image as its format's library gives it.
type file struct {
	image  image.Image
	header image.Config
	format string
	tags   tags
}

func decodeFile(content []byte) (f file, err error) {
	if f.header, f.format, err = readHeader(bytes.NewReader(content)); err != nil {
		return file{}, err
	}
	if f.format == "jpeg" {
		f.image, err = restarts.Decode(content)
	} else {
		f.image, _, err = image.Decode(bytes.NewReader(content))
	}
	if err != nil {
		return file{}, damaged(f.format, err)
	}
	if f.image.Bounds().Empty() {
		return file{}, errors.New("the image has no pixels")
	}
	f.tags = readTags(content, f.format)
	return f, nil
}

func (f file) upright(stored rowReader) *Picture {
	return orientations[f.tags[orientationTag]].upright(&Picture{f.image.Bounds().Size(), stored})
}

// Thumbnail returns the image in a file as [Decode] sees it, shrunk until no side is longer than side.
func Thumbnail(path string, side int) (*image.RGBA, error) {
	content, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := Decode(content)
	if err != nil {
		return nil, err
	}
	size := p.size
	if longest := max(size.X, size.Y); longest > side {
		size = image.Pt(max(1, size.X*side/longest), max(1, size.Y*side/longest))
	}
	return p.resize(size, image.Rectangle{Max: size}, bicubic), nil
}
