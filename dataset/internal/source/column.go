package source

// Column is a column to write. Its cells are given as text, or nil for null.
type Column struct {
	Name string
	// Type is a value of [Field.Type], or one of those below.
	Type string
}

// More types of a [Column].
const (
	FloatType  = "float32"
	DoubleType = "float64"
	// BoolType has the cells true and false, in any letter case.
	BoolType = "bool"
	// The cells of lists are JSON.
	TextListType   = "list<string>"
	NumberListType = "list<float64>"
)
