package picture

import (
	"bytes"
	"image"
	"slices"

	"github.com/bep/imagemeta"
	"github.com/spf13/cast"
)

// tags holds the values of the TIFF or EXIF tags that change how an image looks.
type tags map[string]int

const (
	orientationTag = "Orientation"
	compressionTag = "Compression"
	photometricTag = "PhotometricInterpretation"
)

var exifFormats = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF,
}

// readTags takes damaged EXIF data for absent, as viewers do.
func readTags(content []byte, format string) tags {
	found := tags{}
	exifFormat, ok := exifFormats[format]
	if !ok {
		return found
	}
	wanted := []string{compressionTag, photometricTag, orientationTag}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(content), ImageFormat: exifFormat, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && slices.Contains(wanted, tag.Tag) },
		HandleTag: func(tag imagemeta.TagInfo) error {
			found[tag.Tag] = cast.ToInt(tag.Value)
			if tag.Tag == orientationTag { // Tags come in the order of their numbers, and this has the highest.
				return imagemeta.ErrStopWalking
			}
			return nil
		},
	})
	return found
}

// mendFax inverts a TIFF of Group 3 or 4 in which 0 is black. A fax's "white" runs are zeros
// (TIFF 6.0, section 10), and x/image/tiff shows them white whatever the file says.
func mendFax(img image.Image, t tags) {
	const group3, group4, blackIsZero = 3, 4, 1
	grey, isGrey := img.(*image.Gray)
	isFax := t[compressionTag] == group3 || t[compressionTag] == group4
	if !isGrey || !isFax || t[photometricTag] != blackIsZero {
		return
	}
	for i, level := range grey.Pix {
		grey.Pix[i] = ^level
	}
}
