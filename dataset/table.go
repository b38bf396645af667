package dataset

import (
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// Table is a set of rows with features and 0/1 labels.
type Table struct {
	// Features has one column per name in Schema.Features.EncodedNames. NaN marks a missing cell, and each [Column.Offset] has been subtracted.
	// A table of text, images or votes alone has all its rows here, and no columns.
	Features matrix.Matrix
	// Content holds the columns of text and of images, in the order of Schema.Content.
	Content []ContentColumn
	// Labels holds 0, 1, or NaN for unknown. It is nil for unlabelled rows.
	Labels *matrix.Dense
	// Descriptions says for each label what it means, or is nil. A description may be empty.
	Descriptions []string
	// Ballots holds people's answers, if the labels came as votes. Labels then marks each row's commonest.
	Ballots *votes.Ballots
	// Cut says that the labels were cut from distributions: by [Binarise], or by the makers of an array logicalLabel.
	Cut bool
	// Soft says that the labels themselves were given as distributions, which Truth holds. A classifier trains on those.
	Soft bool
	// Truth holds the true distributions (or, beside candidate sets, the true
	// classes) if the file has them. It is for scoring: unless the table is Soft, no fit reads it.
	Truth *matrix.Dense
	// IDs holds the id column's text, or is nil.
	IDs []string
	// IDType is the type that the ids had, such as "int64" or "string". It is for [Frame.IDType].
	IDType string
	// TestRows counts the last rows that the file marks as a test split.
	TestRows int
	// Schema names the columns.
	Schema Schema
	// Notices says, with counts, what was filled, encoded or left out.
	Notices []notice.Note
}

// Rows returns the number of rows.
func (t *Table) Rows() int {
	switch {
	case t.Features != nil:
		rows, _ := t.Features.Dims()
		return rows
	case t.Labels != nil:
		return t.Labels.Rows
	}
	return len(t.IDs)
}

// Frame returns results for t's rows, such as soft labels, beside t's ids.
func (t *Table) Frame(names []string, values *matrix.Dense) Frame {
	f := Frame{Names: names, Values: values}
	if t.IDs != nil {
		f.ID, f.IDs, f.IDType = t.Schema.ID, t.IDs, t.IDType
	}
	return f
}

// The kinds of content.
const (
	ContentText  = "text"
	ContentImage = "image"
)

// ContentColumn is a column that a pretrained encoder turns into features.
type ContentColumn struct {
	Name string
	// Kind is [ContentText] or [ContentImage].
	Kind string
	// Values holds each row's text, or its image as a path that is ready to open or as a data URL. A missing value is "".
	Values []string
}

// ContentSpec names a [ContentColumn] in a [Schema].
type ContentSpec struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Schema says how a file's columns become a table's. A saved model stores it as JSON.
type Schema struct {
	ID       string   `json:"id,omitempty"`
	Features Columns  `json:"features"`
	Labels   []string `json:"labels"`
	// Content lists the columns of text, then those of images.
	Content []ContentSpec `json:"content,omitempty"`
	// Shape is the shape of one row, such as 3 x h x w, if the features are a tensor.
	Shape []int `json:"shape,omitempty"`
	// LabelColumn names the column, if all labels came from one column of classes or tags.
	LabelColumn string `json:"label_column,omitempty"`
	// TagSeparator is what stood between the tags in LabelColumn. It is empty for classes.
	TagSeparator string `json:"tag_separator,omitempty"`
	// Votes says that the labels came as ballots, and AnnotatorColumns names the people's columns if each had one.
	Votes            bool     `json:"votes,omitempty"`
	AnnotatorColumns []string `json:"annotator_columns,omitempty"`
}

// Column is one feature column of a file.
type Column struct {
	Name string `json:"name"`
	// Categories is nil for a numeric column. Otherwise each category gets a 0/1 column.
	Categories []string `json:"categories,omitempty"`
	// Spellings maps the other ways in which the file wrote a category, such as "Red ", to its position, or those of yes
	// and no to 1 and 0. clip2le matches such cells by rule. A served model cannot, and looks them up.
	Spellings map[string]int `json:"spellings,omitempty"`
	// Kind says what a numeric column's cells were: "" for numbers, "boolean" for yes and no, and
	// "date" for days since 1970, or "date-dmy" or "date-mdy" if the file proved that order.
	// Beside Categories it is "tags" if a cell is a list of them.
	Kind string `json:"kind,omitempty"`
	// Offset has been subtracted from each of the column's numbers or days. It is 0 unless
	// they lie so close together, and so far from 0, that float32 would lose their differences.
	Offset float64 `json:"offset,omitempty"`
}

const (
	kindTags       = "tags"
	kindBoolean    = "boolean"
	kindDate       = "date"
	kindDayFirst   = "date-dmy"
	kindMonthFirst = "date-mdy"
)

// width returns the number of matrix columns that c becomes.
func (c Column) width() int {
	if c.Categories == nil {
		return 1
	}
	return len(c.Categories)
}

// Columns is a list of feature columns.
type Columns []Column

// EncodedNames names the matrix columns that cs become: "age", "colour=red".
func (cs Columns) EncodedNames() []string {
	var names []string
	for _, c := range cs {
		if c.Categories == nil {
			names = append(names, c.Name)
		}
		for _, category := range c.Categories {
			names = append(names, c.Name+"="+category)
		}
	}
	return names
}
