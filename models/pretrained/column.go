package pretrained

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/picture"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/notice"
)

// Encode returns a row for each of a column's values: texts, or the paths of image files.
// A value that is empty or only white space is missing, and gives a row of NaN.
func (e *Encoder) Encode(ctx context.Context, column string, values []string) (*matrix.Dense, []notice.Note, error) {
	c := e.Column(column)
	vectors, err := c.Encode(ctx, values)
	return vectors, c.Notes(), err
}

// Column encodes one column a block of rows at a time. It numbers the rows on across
// the blocks, and sums up their notes. It is for one goroutine.
type Column struct {
	encoder *Encoder
	name    string
	reader  reader
	cache   *vectorcache.Cache
	width   int

	// The counts so far. Repeated and cached values are not encoded.
	rows, present, long, cut, encoded int
	tokens, unknown, fragments        int
	cacheErr                          error
}

// Column starts on the column with the given name.
func (e *Encoder) Column(name string) *Column {
	return &Column{encoder: e, name: name, reader: e.reader, cache: e.cache, cacheErr: e.cacheErr, width: e.Width()}
}

// FeatureColumn is [Encoder.Column] for a fit. In each row the model's own vector comes first, and then
// the mean states of some inner layers, if it is a text model that shows them.
func (e *Encoder) FeatureColumn(name string) *Column {
	c := e.Column(name)
	c.width = e.network.width()
	return c
}

// Width returns the number of values in a row.
func (c *Column) Width() int { return c.width }

// Encode is [Encoder.Encode] for the column's next rows.
func (c *Column) Encode(ctx context.Context, values []string) (*matrix.Dense, error) {
	if c.encoder.identity.Kind == Image {
		if err := findImages(c.name, c.rows, values); err != nil {
			return nil, err
		}
	}
	return c.encode(ctx, values, isBlank)
}

func isBlank(value string) bool { return strings.TrimSpace(value) == "" }

// EncodeNames returns a vector for each name followed by ending, which starts a new word. A name that
// would pass maxTokens is cut; the ending never is. No name is missing, and nothing is cached.
func (e *Encoder) EncodeNames(ctx context.Context, names []string, ending string, maxTokens int) (*matrix.Dense, error) {
	r, ok := e.reader.(textReader)
	if !ok {
		return nil, errors.New("names need a text encoder")
	}
	r.ending, r.maxTokens = r.tokenizer.Encode(ending), min(r.maxTokens, len(r.promptTokens())+maxTokens)
	r.oneWindow = true
	c := &Column{encoder: e, name: "name" + ending, reader: r, width: e.Width()}
	return c.encode(ctx, names, func(string) bool { return false })
}

// FindImages returns an error if any of a column's image files is not there. It opens none of them.
func FindImages(column string, paths []string) error { return findImages(column, 0, paths) }

func findImages(column string, rowsBefore int, paths []string) error {
	var first error
	var failures int
	for i, path := range paths {
		if isBlank(path) {
			continue
		}
		err := picture.Stat(path)
		if err == nil {
			continue
		}
		if looksLikeURL(path) {
			err = errors.New("this is an address, and images are never downloaded; save them as files first")
		}
		first = cmp.Or(first, cellError(column, rowsBefore+i, path, err))
		failures++
	}
	if failures > 1 {
		return fmt.Errorf("%w (the first of %d such rows)", first, failures)
	}
	return first
}

// looksLikeURL also knows an address that was joined to the table's folder, which leaves it one slash.
func looksLikeURL(path string) bool {
	return strings.Contains(path, "://") || strings.Contains(path, "http:/") || strings.Contains(path, "https:/")
}

// cellError names a row, which is counted from 0 and shown from 1.
func cellError(column string, row int, path string, err error) error {
	kind := notice.BadData
	if errors.Is(err, notice.TooLarge) {
		kind = notice.TooLarge
	}
	if picture.IsDataURL(path) {
		return notice.Errorf(kind, "row %d, column %q: %w", row+1, column, err)
	}
	return notice.Errorf(kind, "row %d, column %q: %q: %w", row+1, column, path, err)
}
