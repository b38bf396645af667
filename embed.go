package clip2le

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// Embedding is what the pretrained encoders made of a table's text and image columns.
type Embedding struct {
	// Vectors holds each column's vector, side by side. Those of a missing value are NaN.
	Vectors *matrix.Dense
	// Names has a name for each column of Vectors, such as "review[0]".
	Names []string
	// Encoders has an entry for each of the table's text and image columns.
	Encoders []export.Encoder
	// Notices holds remarks for the user.
	Notices []notice.Note
}

// Embed returns the vectors that every fit makes of the table's text and image columns. It needs
// no labels. Of the options it reads TextModel, ImageModel and Runtime.
func Embed(ctx context.Context, table *dataset.Table, opts Options) (_ *Embedding, err error) {
	defer parallel.Recover(&err)
	if table == nil || len(table.Content) == 0 {
		return nil, notice.Errorf(notice.BadData, "the table has no text or image column").Trying("text", "").Trying("image", "")
	}
	embedded, err := pipeline.Embed(ctx, nil, table.Content, opts)
	if err != nil {
		return nil, err
	}
	names := export.Info{Encoders: embedded.Encoders}.FeatureNames()
	return &Embedding{Vectors: matrix.ToDense(embedded.Features), Names: names, Encoders: embedded.Encoders, Notices: embedded.Notices}, nil
}
