package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image/jpeg"

	"github.com/clip2le/clip2le/models/picture"
)

// A thumbnail of this side and quality takes about 5 kB, and 20 kB if it is pure noise.
const (
	thumbnailSide    = 160
	thumbnailQuality = 75
)

// thumbnailOf draws an image file anew, so that neither its own bytes nor its metadata reach the page.
func thumbnailOf(path string) (template.URL, error) {
	small, err := picture.Thumbnail(path, thumbnailSide)
	if err != nil {
		return "", err
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, small, &jpeg.Options{Quality: thumbnailQuality}); err != nil {
		return "", err
	}
	return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), nil
}
