package dataset

import (
	"golang.org/x/text/encoding/htmlindex"

	"github.com/clip2le/clip2le/notice"
)

// Options says how to read a file. The zero value uses what the file declares.
//
// Labels, Features, Categorical, Text, Image and AnnotatorColumns each take a list, separated
// by commas, of column names, globs, first:N, last:N, or the names of arrays.
type Options struct {
	// Labels selects a column for each label, or one column of classes or tags.
	// Like AnnotatorColumns, it looks in Votes or LabelsFile if there is one.
	Labels string
	// Features selects the features. By default they are all other columns.
	Features string
	// ID names a column that identifies the rows.
	ID string
	// Categorical selects feature columns whose numbers, or many words, are categories.
	Categorical string
	// LabelsFile is a second file that holds the labels, or Mulan's XML list of them.
	LabelsFile string
	// LabelNames is a file with a column "label", and perhaps "description". It adds the labels that no row has,
	// so with it the rows need no labels.
	LabelNames string
	// Sheet names a workbook's sheet. By default it is the only one that has cells.
	Sheet string
	// Encoding names that of the text files, such as "windows-1252" or "shift_jis", as a web page would.
	// The default is UTF-8. A byte-order mark overrides it.
	Encoding string
	// Mass is what [Binarise] gets if the labels are distributions. The default is 0.5.
	Mass float64
	// Text selects columns of free text, and Image columns of image paths, which are relative to the data file.
	Text, Image string
	// Votes is a file with one ballot a line: the row's id, "label", and perhaps "annotator".
	// It may be the data file itself, whose rows are then its distinct ids.
	Votes string
	// MoreVotes lists further files of votes. A file's name stands for the annotator, unless a column does.
	// Votes may also be a folder, or a zip archive, of such files.
	MoreVotes []string
	// AnnotatorID names the column that says who gave each ballot, where its header is not a usual one.
	AnnotatorID string
	// NoAnswer is the class that stands for no answer, or "none" if there is none.
	// By default it is -1, where the other classes show that.
	NoAnswer string
	// AnnotatorColumns selects columns that each hold one person's answers, or one column whose cells list everybody's.
	AnnotatorColumns string
	// TagSeparator is what stands between the tags in a cell, or "none" if a cell is one class.
	// By default it is the first of ; | and , that the column uses.
	TagSeparator string
	// Counts says that whole numbers in the label columns count votes. By default they do only
	// where many are above 1, since a stray 2 among 0/1 labels is a mistake.
	Counts bool
	// LabelsOptional gives nil Labels, and no error, for a file that has or declares no label columns.
	LabelsOptional bool
	// FeaturesOptional accepts a file that has only labels, as suits one whose rows have predictions.
	FeaturesOptional bool
}

// noSeparator is the value of [Options.TagSeparator] that splits no cell.
const noSeparator = "none"

func (o Options) check() error {
	if _, err := htmlindex.Get(o.Encoding); err != nil && o.Encoding != "" {
		return notice.Errorf(notice.BadOption, "no encoding is named %s; the usual ones are windows-1252, windows-1250, windows-1251, shift_jis, gbk and utf-16le", quote(o.Encoding))
	}
	switch valid := o.Mass >= 0 && o.Mass < 1; {
	case !valid:
		return notice.Errorf(notice.BadOption, "the mass must be between 0 and 1, not %g", o.Mass).Trying("mass", "")
	case o.Votes != "" && o.hasLabelsFile():
		return notice.Errorf(notice.BadOption, "the labels can come from a file of votes or from a file of labels, but not from both")
	case o.Votes == "" && o.MoreVotes != nil:
		return notice.Errorf(notice.BadOption, "there are further files of votes, but no first one")
	case o.AnnotatorColumns != "" && o.Labels != "":
		return notice.Errorf(notice.BadOption, "the labels can come from label columns or from annotators' columns, but not from both")
	}
	return nil
}

// hasLabelsFile reports whether LabelsFile holds the labels themselves.
func (o Options) hasLabelsFile() bool { return o.LabelsFile != "" && !isLabelList(o.LabelsFile) }

// forLabels returns the options that apply to a second file.
func (o Options) forLabels() Options {
	return Options{
		Labels: o.Labels, AnnotatorColumns: o.AnnotatorColumns, AnnotatorID: o.AnnotatorID, ID: o.ID, MoreVotes: o.MoreVotes,
		Mass: o.Mass, TagSeparator: o.TagSeparator, NoAnswer: o.NoAnswer, Counts: o.Counts, Encoding: o.Encoding,
	}
}

// forRows returns the options that apply to the data file when a second file has the labels.
func (o Options) forRows() Options {
	return Options{Features: o.Features, ID: o.ID, Categorical: o.Categorical, Sheet: o.Sheet, Mass: o.Mass, Text: o.Text, Image: o.Image, Encoding: o.Encoding}
}
