package restarts

import (
	"bytes"
	"image/jpeg"
	"os"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

// The files are one image of 37 by 35 pixels, which ends within a unit on both axes, saved by Pillow as progressive 4:2:0.
func sample(name string) []byte { return testkit.Must(os.ReadFile("testdata/" + name + ".jpg")) }

func TestRestartMarkersChangeNoPixel(t *testing.T) {
	want := testkit.Must(jpeg.Decode(bytes.NewReader(sample("plain"))))
	size := want.Bounds().Size()
	for _, name := range []string{"plain", "every-row", "every-2-blocks"} {
		got := testkit.Must(Decode(sample(name)))
		for i := range size.X * size.Y {
			if x, y := i%size.X, i/size.X; got.At(x, y) != want.At(x, y) {
				t.Fatalf("%s: pixel %d, %d is %v, want %v", name, x, y, got.At(x, y), want.At(x, y))
			}
		}
	}
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	whole := sample("every-row")
	for length := range whole {
		if _, err := Decode(whole[:length]); err == nil {
			t.Fatalf("%d of %d bytes were decoded", length, len(whole))
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample("every-row"))
	f.Add(sample("every-2-blocks"))
	f.Fuzz(func(_ *testing.T, file []byte) {
		const quick = 1 << 16 // Pixels.
		if header, err := jpeg.DecodeConfig(bytes.NewReader(file)); err == nil && header.Width*header.Height <= quick {
			_, _ = Decode(file) // Only a panic fails.
		}
	})
}
