package dataset

import (
	"cmp"

	"github.com/clip2le/clip2le/notice"
)

// fate is what became of a feature column. Columns with one fate share a note.
type fate uint8

const (
	asNumbers fate = iota
	leftEmpty
	leftIDs
	leftUneven
	leftShortened
	leftText
	leftImages
	asCategories
	asTags
	asBooleans
	asDays
)

// fate is for a settled column of a table with so many rows.
func (c *column) fate(kept bool, rows int) fate {
	switch {
	case !kept && (c.content != words || c.missing == rows):
		return leftEmpty
	case !kept && c.words.areLists():
		return cmp.Or(c.words.unfit, leftIDs)
	case !kept:
		return map[string]fate{"": leftIDs, ContentText: leftText, ContentImage: leftImages}[contentKind(c.words.names)]
	case c.Kind == kindTags:
		return asTags
	case c.Categories != nil:
		return asCategories
	case c.Kind == kindBoolean:
		return asBooleans
	case c.Kind != "":
		return asDays
	}
	return asNumbers
}

// note tells of the named columns, which are not plain numbers.
func (f fate) note(names []string) notice.Note {
	note := func(kind notice.Kind, format string) notice.Note {
		return notice.Notef(kind, format, count(len(names), "column"), some(names))
	}
	switch f {
	case leftEmpty:
		return note(noteLeftOut, "left out %s with no values: %s")
	case leftIDs:
		return note(noteLeftOut, "left out %s of ids or free text: %s").Trying("id", names[0]).Trying("categorical", specOf(names))
	case leftUneven:
		return notice.Warnf(noteLeftOut, "left out %s, whose lists of numbers differ in length, stand among words, or are missing in all the first rows", some(names))
	case leftShortened:
		return notice.Warnf(noteLeftOut, "left out %s, whose lists were shortened with ... when they were printed; save the table as Parquet, or the lists with tolist()", some(names))
	case leftText:
		return note(noteContent, "left out %s of free text: %s").Trying("text", specOf(names))
	case leftImages:
		return note(noteContent, "left out %s of images: %s").Trying("image", specOf(names))
	case asCategories:
		return note(noteEncoded, "encoded %s of categories, with one 0/1 column for each category: %s")
	case asTags:
		return note(noteEncoded, "encoded %s of lists, with one 0/1 column for each tag: %s")
	case asBooleans:
		return note(noteEncoded, "encoded %s of yes and no as 1 and 0: %s")
	default:
		return note(noteEncoded, "encoded %s of dates as days since 1970: %s")
	}
}
