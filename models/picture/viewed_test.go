package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"os"
	"slices"
	"testing"

	"golang.org/x/image/draw"
	"golang.org/x/image/tiff"

	"github.com/clip2le/clip2le/internal/testkit"
)

// firstRow returns the red levels of a picture's top row.
func firstRow(p *Picture, err error) (reds []uint8) {
	row := make([]uint8, channels*testkit.Must(p, err).size.X)
	p.row(row, 0)
	for pixel := range slices.Chunk(row, channels) {
		reds = append(reds, pixel[0])
	}
	return reds
}

// painted sets the first pixels of img's top row.
func painted(img draw.Image, colours ...color.Color) draw.Image {
	for x, c := range colours {
		img.Set(x, 0, c)
	}
	return img
}

func TestADrawingShowsAgainstItsGround(t *testing.T) {
	strip := image.Rect(0, 0, 3, 1)
	var asGIF, premultiplied bytes.Buffer
	testkit.Must(0, gif.Encode(&asGIF, painted(image.NewPaletted(strip, color.Palette{color.RGBA{}, color.Black}), color.Black), nil))
	testkit.Must(0, tiff.Encode(&premultiplied, painted(image.NewRGBA(strip), color.Black, color.NRGBA{R: 200, A: 51}), nil))
	for name, c := range map[string]struct {
		file []byte
		want []uint8
	}{
		"dark":          {pngOf(painted(image.NewNRGBA(strip), color.Black, color.NRGBA{A: 51})), []uint8{0, 204, 255}},
		"light":         {pngOf(painted(image.NewNRGBA(strip), color.White, color.NRGBA{255, 255, 255, 51})), []uint8{255, 51, 0}},
		"hidden white":  {pngOf(painted(image.NewNRGBA(strip), color.Black, color.NRGBA{255, 255, 255, 0})), []uint8{0, 255, 255}},
		"nothing drawn": {pngOf(image.NewNRGBA(strip)), []uint8{255, 255, 255}},
		"16 bits":       {pngOf(painted(image.NewNRGBA64(strip), color.Black)), []uint8{0, 255, 255}},
		"GIF":           {asGIF.Bytes(), []uint8{0, 255, 255}},
		"premultiplied": {premultiplied.Bytes(), []uint8{0, 244, 255}},
	} {
		if got := firstRow(Decode(c.file)); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

// deepRow returns a 16-bit PNG of one row.
func deepRow(levels ...uint16) []byte {
	img := image.NewGray16(image.Rect(0, 0, len(levels), 1))
	for x, level := range levels {
		img.SetGray16(x, 0, color.Gray16{level})
	}
	return pngOf(img)
}

func TestSixteenBitsSpanTheLevelsInUse(t *testing.T) {
	for name, c := range map[string]struct {
		levels []uint16
		want   []uint8
	}{
		"all":           {[]uint16{0, 13107, 65535}, []uint8{0, 51, 255}},
		"the lowest":    {[]uint16{0, 20, 100}, []uint8{0, 51, 255}},
		"an offset":     {[]uint16{32768, 32788, 32868}, []uint8{0, 51, 255}},
		"flat":          {[]uint16{13107, 13107}, []uint8{51, 51}},
		"one hot pixel": {append(slices.Repeat([]uint16{0, 20, 100}, 1000), 65535), []uint8{0, 26, 128}},
		"one star":      {append([]uint16{900}, make([]uint16, 3000)...), []uint8{255, 0, 0}},
	} {
		if got := firstRow(Decode(deepRow(c.levels...)))[:len(c.want)]; !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

// stored returns a file that Pillow wrote. All show the same white page with a black bar.
func stored(name string) []byte { return testkit.Must(os.ReadFile("testdata/" + name)) }

func TestAFaxLooksAsItsPNG(t *testing.T) {
	for _, name := range []string{"group3.tiff", "group4.tiff", "group4-white-is-zero.tiff"} {
		wantNear(t, name, levels(cropped, stored(name)), levels(cropped, stored("page.png")), 0)
	}
}

func TestDecodeRawGivesThePixelsOfFormat2(t *testing.T) {
	for name, c := range map[string]struct {
		file []byte
		want []uint8
	}{
		"alpha":   {pngOf(painted(image.NewNRGBA(image.Rect(0, 0, 2, 1)), color.NRGBA{R: 9, A: 51})), []uint8{9, 0}},
		"16 bits": {deepRow(100, 512), []uint8{0, 2}},
		"fax":     {stored("group4.tiff"), []uint8{0, 0}},
	} {
		if got := firstRow(DecodeRaw(c.file))[:2]; !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
