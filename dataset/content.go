package dataset

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/internal/memory"
)

// contentField is a field of text or of images.
type contentField struct {
	field int
	ContentSpec
}

// contentReader collects a [ContentColumn].
type contentReader struct {
	r *reader
	contentField
	values []string
	// unchecked counts the bytes of images that were taken since memory was last checked.
	unchecked int
}

// address matches the start of a URL. A scheme has at least two letters, unlike a Windows drive.
var address = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

func (c *contentReader) add() error {
	text := c.r.text(c.field)
	switch {
	case c.Kind == ContentText:
		c.values = append(c.values, string(text))
	case cell.Missing(text):
		c.values = append(c.values, "")
	case bytes.HasPrefix(text, []byte("data:")):
		return c.hold(text)
	case !utf8.Valid(text):
		return c.hold(dataURL(text))
	case address.Match(text):
		return c.r.errorAt(c.r.here(c.field), "is a URL, and none is ever fetched; download the images, and give their paths")
	default:
		c.values = append(c.values, imagePath(c.r.folder, string(text)))
	}
	return nil
}

// hold keeps an image that is in the table itself.
func (c *contentReader) hold(url []byte) error {
	const step = 64 << 20 // Memory is checked once for so many bytes.
	c.values = append(c.values, string(url))
	if c.unchecked += len(url); c.unchecked < step {
		return nil
	}
	c.unchecked = 0
	return memory.Check(fmt.Sprintf("the images in the first %s", count(len(c.values), "row")), step)
}

func (c *contentReader) finish(d *draft) error {
	d.Content = append(d.Content, ContentColumn{Name: c.Name, Kind: c.Kind, Values: c.values})
	d.Schema.Content = append(d.Schema.Content, c.ContentSpec)
	return nil
}

// imagePath resolves a path against the data's folder. Backslashes, as in a table made on Windows,
// separate folders unless a file has them in its name.
func imagePath(folder, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if strings.Contains(path, `\`) {
		if _, err := os.Stat(path); err != nil {
			return filepath.Clean(strings.ReplaceAll(path, `\`, "/"))
		}
	}
	return path
}

func isImage(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff"}, extension)
}

// contentKind says what most of a column's distinct cells look like: [ContentImage], [ContentText], or "" for ids.
func contentKind(cells []string) string {
	images, texts := 0, 0
	for _, text := range cells {
		switch {
		case address.MatchString(text):
		case isImage(text), strings.HasPrefix(text, "data:image/"), !utf8.ValidString(text) && strings.HasPrefix(http.DetectContentType([]byte(text)), "image/"):
			images++
		case !utf8.ValidString(text), strings.HasPrefix(text, "data:"):
		case strings.Contains(text, " ") || utf8.RuneCountInString(text) < len(text)/2: // Chinese and Thai have no spaces.
			texts++
		}
	}
	switch {
	case 2*images > len(cells):
		return ContentImage
	case 2*texts > len(cells):
		return ContentText
	}
	return ""
}
