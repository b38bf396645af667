package review

import (
	"bytes"
	"embed"
	"image/png"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/models/picture"
)

//go:embed static
var static embed.FS

// staticTypes is spelt out, since the system's own table calls scripts plain text on some Windows machines.
var staticTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

// sharedStyle names the style sheet that the page shares with the report.
const sharedStyle = "shared.css"

func staticFile(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	content, err := static.ReadFile("static/" + name)
	if name == sharedStyle {
		content, err = []byte(report.Style), nil
	}
	if err != nil {
		return refusal{http.StatusNotFound, "There is no such file."}
	}
	w.Header().Set("Content-Type", staticTypes[path.Ext(name)])
	_, err = w.Write(content)
	return err
}

// image serves one of the table's images. A request names a row and a column, and never a path.
func (s *Server) image(w http.ResponseWriter, r *http.Request) error {
	table, q := s.ledger.table, queryOf(r)
	row, column := q.required("row", table.Rows()), q.required("column", len(table.Content))
	if q.err != nil {
		return q.err
	}
	if table.Content[column].Kind != dataset.ContentImage {
		return refusal{http.StatusNotFound, "There is no such image."}
	}
	content, err := forBrowser(table.Content[column].Values[row])
	if err != nil {
		return refusal{http.StatusNotFound, "The image cannot be read: " + err.Error() + "."}
	}
	w.Header().Set("Content-Type", http.DetectContentType(content))
	w.Header().Set("Cache-Control", "private, max-age=600") // the list shows the same images again at every step
	_, err = w.Write(content)
	return err
}

// forBrowser returns an image at its full size, and refuses a file that is none. A photograph goes as it is, since
// it is slow to draw anew. The rest become PNG: a browser reads no TIFF, and shows some 16-bit images black.
func forBrowser(path string) ([]byte, error) {
	content, err := picture.ReadFile(path)
	if err != nil || http.DetectContentType(content) == "image/jpeg" {
		return content, err
	}
	pixels, err := picture.Thumbnail(path, picture.MaxSide)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	err = encoder.Encode(&encoded, pixels)
	return encoded.Bytes(), err
}

// download serves a result that has learnt from every decision so far.
func (s *Server) download(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	if s.fits.latest().Downloads[name] == nil {
		return refusal{http.StatusNotFound, "There is no such file."}
	}
	s.ledger.refresh(r.Context())
	now, err := s.fits.upToDate(r.Context())
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "clip2le-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, name)
	if err := now.Downloads[name](r.Context(), file); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	http.ServeFile(w, r, file)
	return nil
}
