// Package source describes an open file in the one form that every format is read into.
//
// A format's package only splits its file into fields and cells, and passes on
// what the file declares. Package dataset decides what they mean.
package source

import (
	"errors"
	"fmt"
	"time"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/notice"
)

// Source is an open table.
type Source struct {
	// Format names the format for the user.
	Format string
	// Tool names the labelling tool that wrote the file, if that is known.
	Tool   string
	Fields []Field
	// Next returns the next row, or io.EOF. The row is valid until the next call.
	Next func() (*Row, error)
	// Close, if not nil, frees what the source holds.
	Close func()
	// Rows is the number of rows if the file states it, and otherwise 0.
	Rows int
	// TestRows counts the last rows that the file marks as a test split.
	TestRows int
	// Shape is the shape of one row of features, if they are a tensor.
	Shape []int
	// Mark settles numbers such as 1,234.
	Mark cell.Mark
	// LineName says what Row.Line counts. It is empty if the format has no lines.
	LineName string
	// LastIsClass means that by the format's convention the last field is a class, unless labels are declared.
	LastIsClass bool
	// Ballots means that each row is one person's answer, and not a row of the data.
	Ballots bool
	// Cut means that the declared labels were, by their name, cut from distributions.
	Cut bool
	// Padded means that the file does not mention columns that are zero throughout.
	Padded bool
	// Spare, if not nil, holds rows of features one after another. The reader
	// may overwrite those that Next has returned.
	Spare []float32
	// HuggingFace is the metadata in which Hugging Face datasets describes the columns, or "".
	HuggingFace string
	// Contents lists the arrays of a file that has several, for messages.
	Contents []string
	// Notes says what was skipped or assumed.
	Notes []notice.Note
}

// ErrEmpty is the error for a file that has neither a header nor rows.
var ErrEmpty = errors.New("the file is empty, and has no rows")

// HuggingFaceKey is the key of [Source.HuggingFace] in a file's metadata.
const HuggingFaceKey = "huggingface"

// LabelStudio is a value of [Source.Tool].
const LabelStudio = "Label Studio"

// Argilla names the list of all answers to a question "mood.responses", and the lists that run
// beside it "mood.responses.users" and "mood.responses.status". Other tools' answers get these names too.
const (
	AnswersSuffix = ".responses"
	PeopleSuffix  = ".users"
	StatusSuffix  = ".status"
)

// Layout is the kind of a format's notes.
const Layout notice.Kind = "file-layout"

// Notef adds a note.
func (s *Source) Notef(format string, args ...any) {
	s.Notes = append(s.Notes, notice.Notef(Layout, format, args...))
}

// Role is what a file declares a field to be.
type Role uint8

// The roles. A field without a declared role is a feature unless the user says otherwise.
const (
	Undeclared Role = iota
	Label
	Truth
	ID
	Image
	// Person says who gave a line's answer. FileName does so too, where nothing else does.
	Person
	FileName
	// Aside is a tool's own record, which is used only if the user names it.
	Aside
)

// Field is a column.
type Field struct {
	Name string
	// Anonymous means that the file has no name for the field, so Name is made up.
	Anonymous bool
	// Group names the array or list column that the field is part of.
	Group string
	// InList tells a list from an array.
	InList bool
	Role   Role
	// Numeric means that the file declares the cells to be numbers.
	Numeric bool
	// Categories lists the values, if the file declares them.
	Categories []string
	// Ordered means that the file numbers its Categories, so that as labels they keep their order.
	Ordered bool
	// Categorical means that the file declares the cells to be categories, whatever they look like.
	Categorical bool
	// Index means that the field is a data frame's index.
	Index bool
	// Type is the declared type in a format that has nulls and types of its own, and otherwise "".
	Type string
	// Tags means that each cell is a list with semicolons between its items, or one in JSON.
	Tags bool
	// NumberList means that each cell is a list of numbers, which is in [Row.Lists].
	NumberList bool
	// Question, if not "", says that a labelling tool keeps the answers to that question here.
	Question string
	// Listing, if not nil, means that each cell lists the answers of several people.
	Listing *Listing
	// Date, if not nil, reads a cell by the format of dates that the file declares.
	Date func(text string) (time.Time, bool)
}

// Listing names the fields whose lists run beside a list of answers. The file need not have them.
type Listing struct {
	People, Status string
}

// The commonest values of [Field.Type].
const (
	TextType    = "string"
	IntegerType = "int64"
)

// Positional returns the made-up field for column j.
func Positional(j int) Field { return Field{Name: fmt.Sprintf("x%d", j), Anonymous: true} }
