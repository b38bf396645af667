package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/image/draw"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/notice"
)

// gradient is smooth, and differs from each of its turns and mirror images.
func gradient(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, color.NRGBA{uint8(30 + 200*x/width), uint8(30 + 200*y/height), 90, 255})
		}
	}
	return img
}

func pngOf(img image.Image) []byte {
	var b bytes.Buffer
	testkit.Must(0, png.Encode(&b, img))
	return b.Bytes()
}

// withChunk puts a chunk in a PNG file, in place of its header or after it.
func withChunk(file []byte, name string, data []byte) []byte {
	const signature, headerEnd = 8, 33
	body := append([]byte(name), data...)
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), body, binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(body)))
	if name == "IHDR" {
		return slices.Concat(file[:signature], chunk, file[headerEnd:])
	}
	return slices.Concat(file[:headerEnd], chunk, file[headerEnd:])
}

func exifOf(orientation byte) []byte {
	return slices.Concat([]byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), []byte{orientation, 0, 0, 0, 0, 0, 0})
}

// levels returns a file's pixels as a model with these settings gets them, from 0 to 255.
func levels(settings string, file []byte) []float32 {
	p := testkit.Must(ParseProcessor([]byte(`{"do_rescale": false, "do_normalize": false, ` + settings + `}`)))
	values := make([]float32, p.Values())
	p.Pixels(values, testkit.Must(Decode(file)))
	return values
}

func wantNear(t *testing.T, what any, got, want []float32, levels float32) {
	t.Helper()
	for i := range want {
		if max(got[i]-want[i], want[i]-got[i]) > levels {
			t.Errorf("%v: value %d is %g, want %g", what, i, got[i], want[i])
			return
		}
	}
}

const cropped = `"size": {"shortest_edge": 12}, "crop_size": 9, "resample": 3`

func TestEveryOrientationIsTurnedUpright(t *testing.T) {
	const w, h = 31, 20
	upright := gradient(w, h)
	// Each gives the place in the file of the upright pixel x, y.
	for tag, stored := range map[byte]func(x, y int) (int, int){
		1: func(x, y int) (int, int) { return x, y },
		2: func(x, y int) (int, int) { return w - 1 - x, y },
		3: func(x, y int) (int, int) { return w - 1 - x, h - 1 - y },
		4: func(x, y int) (int, int) { return x, h - 1 - y },
		5: func(x, y int) (int, int) { return y, x },
		6: func(x, y int) (int, int) { return y, w - 1 - x },
		7: func(x, y int) (int, int) { return h - 1 - y, w - 1 - x },
		8: func(x, y int) (int, int) { return h - 1 - y, x },
	} {
		turned := image.NewNRGBA(upright.Rect)
		if tag >= 5 {
			turned = image.NewNRGBA(image.Rect(0, 0, h, w))
		}
		for i := range w * h {
			x, y := stored(i%w, i/w)
			turned.Set(x, y, upright.At(i%w, i/w))
		}
		wantNear(t, tag, levels(cropped, withChunk(pngOf(turned), "eXIf", exifOf(tag))), levels(cropped, pngOf(upright)), 1)
	}
	wantNear(t, "damaged EXIF", levels(cropped, withChunk(pngOf(upright), "eXIf", exifOf(6)[:11])), levels(cropped, pngOf(upright)), 0)
}

func TestKindsOfFileGiveTheSamePixels(t *testing.T) {
	plain := gradient(40, 30)
	var asJPEG, asGIF bytes.Buffer
	testkit.Must(0, errors.Join(jpeg.Encode(&asJPEG, plain, &jpeg.Options{Quality: 98}), gif.Encode(&asGIF, plain, nil)))
	for name, c := range map[string]struct {
		file   []byte
		levels float32
	}{"JPEG": {asJPEG.Bytes(), 3}, "GIF": {asGIF.Bytes(), 12}} {
		wantNear(t, name, levels(cropped, c.file), levels(cropped, pngOf(plain)), c.levels)
	}
}

func TestResizeAgreesWithTheLibrarys(t *testing.T) {
	source := gradient(37, 23)
	for i, v := range testkit.Normal(1, 1, 37*23).Data {
		source.Pix[4*i+2] = uint8(128 + 20*v)
	}
	for _, size := range []image.Point{{9, 7}, {80, 50}, {37, 23}, {1, 60}} {
		want := image.NewRGBA(image.Rectangle{Max: size})
		bicubic.Scale(want, want.Rect, source, source.Rect, draw.Src, nil)
		got := testkit.Must(Decode(pngOf(source))).resize(size, want.Rect, bicubic)
		if !slices.EqualFunc(got.Pix, want.Pix, func(a, b uint8) bool { return max(a, b)-min(a, b) <= 2 }) {
			t.Errorf("the results at %v differ", size)
		}
	}
}

func TestAThinImageCostsOnlyItsCrop(t *testing.T) {
	got := levels(`"size": {"shortest_edge": 256}, "crop_size": 224`, pngOf(gradient(1, 60_000)))
	if green := got[len(got)/2]; green < 129 || green > 130 {
		t.Errorf("the middle has a green of %g", green)
	}
}

func TestProcessorSizes(t *testing.T) {
	for settings, want := range map[string]Processor{
		`{"size": 384}`:                                                              {Size: image.Pt(384, 384), exact: image.Pt(384, 384)},
		`{"size": {"height": 20, "width": 30}}`:                                      {Size: image.Pt(30, 20), exact: image.Pt(30, 20)},
		`{"size": 256, "crop_size": 224}`:                                            {Size: image.Pt(224, 224), exact: image.Pt(256, 256)},
		`{"size": 256, "crop_size": 224, "do_center_crop": false}`:                   {Size: image.Pt(256, 256), exact: image.Pt(256, 256)},
		`{"size": 224, "crop_size": 224, "feature_extractor_type": "CLIPExtractor"}`: {Size: image.Pt(224, 224), shortSide: 224},
		`{"size": {"shortest_edge": 224}, "crop_pct": 0.875}`:                        {Size: image.Pt(224, 224), shortSide: 256},
		`{"size": {"shortest_edge": 384}, "crop_pct": 0.875}`:                        {Size: image.Pt(384, 384), exact: image.Pt(384, 384)},
	} {
		if p := testkit.Must(ParseProcessor([]byte(settings))); p.Size != want.Size || p.exact != want.exact || p.shortSide != want.shortSide {
			t.Errorf("%s gives %+v", settings, p)
		}
	}
	for settings, want := range map[string]string{
		`[]`: "not an image processor", `{"do_resize": false}`: "one size", `{"size": 100000}`: "cannot resize", `{"image_std": [1, 0, 1]}`: "deviation",
	} {
		_, err := ParseProcessor([]byte(settings))
		testkit.WantError(t, err, want)
	}
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "image")
	testkit.Must(0, os.WriteFile(path, content, 0o600))
	return path
}

func TestBadFilesAreRefused(t *testing.T) {
	whole := pngOf(gradient(40, 30))
	for path, want := range map[string]string{
		saved(t, nil): "not a JPEG", saved(t, []byte("<html>")): "not a JPEG", saved(t, whole[:len(whole)/2]): "png image is damaged", t.TempDir(): "not a regular file",
	} {
		_, err := Thumbnail(path, 8)
		testkit.WantError(t, err, want)
	}
	vast := withChunk(whole, "IHDR", []byte("\x00\x00\x75\x30\x00\x00\x75\x30\x08\x02\x00\x00\x00"))
	if _, err := ReadFile(saved(t, vast)); !errors.Is(err, notice.TooLarge) {
		t.Errorf("a header of 30,000 by 30,000 pixels: %v", err)
	}
}

func TestThumbnailsShrinkButDoNotGrow(t *testing.T) {
	path := saved(t, withChunk(pngOf(gradient(40, 30)), "eXIf", exifOf(6)))
	for side, want := range map[int]image.Point{8: {6, 8}, 100: {30, 40}} {
		if got := testkit.Must(Thumbnail(path, side)).Rect.Size(); got != want {
			t.Errorf("side %d gives %v", side, got)
		}
	}
}

func FuzzPixels(f *testing.F) {
	var asJPEG, asGIF bytes.Buffer
	testkit.Must(0, errors.Join(jpeg.Encode(&asJPEG, gradient(5, 3), nil), gif.Encode(&asGIF, gradient(5, 3), &gif.Options{NumColors: 4})))
	for _, file := range [][]byte{asJPEG.Bytes(), asGIF.Bytes(), withChunk(pngOf(gradient(5, 3)), "eXIf", exifOf(6))} {
		f.Add(cropped, file)
	}
	f.Fuzz(func(_ *testing.T, settings string, file []byte) {
		const quick = 1 << 16 // Pixels.
		p, err := ParseProcessor([]byte("{" + settings + "}"))
		header, _, _ := image.DecodeConfig(bytes.NewReader(file))
		if err != nil || p.Values() > quick || header.Width*header.Height > quick {
			return
		}
		if picture, err := Decode(file); err == nil {
			p.Pixels(make([]float32, p.Values()), picture)
		}
	})
}
