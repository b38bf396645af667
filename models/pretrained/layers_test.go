//go:build cgo

package pretrained

import (
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

func TestInnerLayersAreThoseOfAShallowerModel(t *testing.T) {
	tiny.OwnCache(t)
	const text = "a good film"
	folder := tiny.DeepText(t)
	e := mustOpen(t, Text, folder)
	want := vectorOf(t, e, text)
	if old := openAsFormat2(t, Text, folder); old.FeatureColumn("c").Width() != tiny.Width {
		t.Error("format 2 has inner layers")
	}
	config := string(testkit.Must(os.ReadFile(folder + "/config.json")))
	for _, depth := range []string{"1", "2"} {
		tiny.Write(t, folder, "config.json", strings.Replace(config, `"num_hidden_layers": 3`, `"num_hidden_layers": `+depth, 1))
		want = append(want, vectorOf(t, mustOpen(t, Text, folder), text)...)
	}
	column := e.FeatureColumn("c")
	testkit.Close(t, "features", testkit.Must(column.Encode(t.Context(), []string{text})).Data, want, 1e-5)
	if column.encoded != 0 {
		t.Error("the features were encoded again after the model's own vector")
	}
	testkit.Close(t, "exported", run(t, testkit.Must(e.ONNX()), padded(e, text)...).Float32, want, 1e-5)
	if cached, encoded := mustEncode(t, e, text); encoded != 0 || !slices.Equal(cached.Data, vectorOf(t, e, text)) || cached.Cols != tiny.Width {
		t.Errorf("the own vector has %d values, and was encoded %d times", cached.Cols, encoded)
	}
}

func TestImagesAreSeenAsTheirRecipeSays(t *testing.T) {
	tiny.OwnCache(t)
	var dots []string // Each is black on a clear ground, and held in a data URL.
	for _, at := range []int{3, 5} {
		img := image.NewNRGBA(image.Rect(0, 0, 8, 8))
		img.Set(at, at, color.Black)
		var file strings.Builder
		testkit.Must(0, png.Encode(&file, img))
		dots = append(dots, "data:image/png;base64,"+base64.StdEncoding.EncodeToString([]byte(file.String())))
	}
	folder := tiny.Image(t)
	for e, wantEqual := range map[*Encoder]bool{mustOpen(t, Image, folder): false, openAsFormat2(t, Image, folder): true} {
		if vectors, _ := mustEncode(t, e, dots...); slices.Equal(vectors.Row(0), vectors.Row(1)) != wantEqual {
			t.Errorf("recipe %d: equal is %t", e.Identity().Recipe, !wantEqual)
		}
	}
	_, _, err := mustOpen(t, Image, folder).Encode(t.Context(), "photo", []string{"data:image/png;base64,AAAA"})
	testkit.WantError(t, err, `row 1, column "photo": not a JPEG`)
}
