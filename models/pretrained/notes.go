package pretrained

import (
	"slices"

	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/notice"
)

const (
	// unknownShare is the share of unknown tokens that gets a warning. English has almost none, and Chinese or Thai mostly those.
	unknownShare = 0.1
	// fragmentShare is the share of tokens that only continue a word, at which the default model gets a warning.
	// It is under 0.1 for plain English and 0.27 for medical English; 0.4 for French or German, and 0.7 for Russian.
	fragmentShare = 1.0 / 3
)

// Notes remarks on all the rows so far.
func (c *Column) Notes() []notice.Note {
	return slices.Concat(c.emptyNotes(), c.lengthNotes(), c.languageNotes(), c.cacheNotes())
}

func (c *Column) emptyNotes() []notice.Note {
	kind := c.encoder.identity.Kind
	switch c.present {
	case c.rows:
		return nil
	case 0:
		return []notice.Note{notice.Warnf(EmptyCells, "the %s column %q is empty in every row", kind, c.name)}
	}
	return []notice.Note{notice.Notef(EmptyCells, "the %s column %q is empty in %d of %d rows, which count as missing values", kind, c.name, c.rows-c.present, c.rows)}
}

func (c *Column) lengthNotes() (notes []notice.Note) {
	r, _ := c.reader.(textReader)
	if c.long > 0 {
		notes = append(notes, notice.Notef(LongTexts, "%d of %d texts in column %q are longer than the %d tokens that the text model reads at once, so they were read in windows",
			c.long, c.present, c.name, r.maxTokens))
	}
	switch {
	case c.cut > 0 && r.oneWindow:
		notes = append(notes, notice.Notef(TextsCut, "%d of %d texts in column %q were cut to %d tokens, as in the model's fit; a new fit would read them whole",
			c.cut, c.present, c.name, r.maxTokens))
	case c.cut > 0:
		notes = append(notes, notice.Warnf(TextsCut, "%d of %d texts in column %q were cut to the limit of %d tokens", c.cut, c.present, c.name, r.limit()))
	}
	return notes
}

// languageNotes warns of texts that the model's vocabulary was not made for.
func (c *Column) languageNotes() []notice.Note {
	share := func(tokens int) float64 { return float64(tokens) / float64(max(c.tokens, 1)) }
	model := c.encoder.identity.Repository
	var note notice.Note
	switch {
	case share(c.unknown) > unknownShare:
		note = notice.Warnf(UnknownWords, "the text model does not know %.0f%% of the tokens in column %q, which may be in another language",
			100*share(c.unknown), c.name)
	case share(c.fragments) > fragmentShare && model == DefaultText:
		note = notice.Warnf(UnknownWords, "the text model is for English, and lacks many of the words in column %q, which may be in another language", c.name)
	default:
		return nil
	}
	if model != multilingual {
		note = note.Trying("text-model", multilingual)
	}
	return []notice.Note{note}
}

func (c *Column) cacheNotes() []notice.Note {
	if c.cacheErr == nil {
		return nil
	}
	return []notice.Note{notice.Notef(NotCached, "the vectors of column %q were not kept for the next run (%v); %s names another folder for them",
		c.name, c.cacheErr, vectorcache.FolderVariable)}
}
