package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
)

// blocks cuts prepared features into the table's own columns, each vector, and the comparison of two texts. It is nil without vectors.
func (p *Pipeline) blocks(prepared matrix.Matrix) *enhance.Blocks {
	if len(p.info.Encoders) == 0 {
		return nil
	}
	compared := p.textPair().Added()
	widths := []int{columnsOf(prepared) - p.vectorWidth() - compared}
	for _, e := range p.info.Encoders {
		widths = append(widths, e.Width)
	}
	if compared > 0 {
		widths = append(widths, compared)
	}
	return &enhance.Blocks{Widths: widths}
}

// textPair returns the encoder's own vectors of the text columns, if there are just two.
func (p *Pipeline) textPair() prepare.Pair {
	texts := slices.DeleteFunc(slices.Clone(p.info.Encoders), func(e export.Encoder) bool { return e.Kind != dataset.ContentText })
	if len(texts) != 2 {
		return prepare.Pair{}
	}
	pair := prepare.Pair{Width: texts[0].OwnWidth()}
	pair.First = widthOf(p.info.Encoders[:slices.Index(p.info.Encoders, texts[0])])
	pair.Second = widthOf(p.info.Encoders[:slices.Index(p.info.Encoders, texts[1])])
	return pair
}

// BlockNotices tells the weights that a fit gave the blocks: the table's own columns, and then each text
// or image column. It says nothing if there are no weights, or if one block is all there is.
func (p *Pipeline) BlockNotices(weights []float64) []notice.Note {
	if weights == nil || !p.hasSeveralBlocks() {
		return nil
	}
	var parts []string
	for k, e := range p.info.Encoders {
		parts = append(parts, fmt.Sprintf("%s column %q %s", e.Kind, e.Column, weightText(weights[1+k])))
	}
	if p.textPair().Added() > 0 {
		parts = append(parts, "the comparison of the two texts "+weightText(weights[1+len(p.info.Encoders)]))
	}
	if p.hasOwnColumns() {
		parts = append(parts, "the numbers and categories "+weightText(weights[0]))
	}
	return []notice.Note{notice.Notef(noteBlockWeights, "the columns were weighed by how well they predict left-out labels: %s", strings.Join(parts, ", "))}
}

// weighingNotices says how a method weighed the blocks, or that it did not.
func (p *Pipeline) weighingNotices(result *enhance.Result) []notice.Note {
	if result.Fit != nil {
		return p.BlockNotices(result.Fit.BlockWeights())
	}
	if !p.hasSeveralBlocks() {
		return nil
	}
	note := notice.Notef(noteBlockWeights, "this method does not weigh text or images against other columns, so a useless column of them can drown the rest")
	return []notice.Note{note.Trying("method", "posterior")}
}

func (p *Pipeline) hasOwnColumns() bool { return columnsOf(p.Rows.Features) > p.vectorWidth() }

func (p *Pipeline) hasSeveralBlocks() bool {
	vectors := len(p.info.Encoders)
	return vectors > 1 || vectors == 1 && p.hasOwnColumns()
}

func weightText(weight float64) string {
	if weight == 0 {
		return "0% (not used)"
	}
	return fmt.Sprintf("%.1f%%", 100*weight)
}
