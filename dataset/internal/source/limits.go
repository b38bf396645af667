package source

import "github.com/clip2le/clip2le/notice"

// The limits that docs/formats.md states.
const (
	MaxRows       = 100_000_000
	MaxColumns    = 1_000_000
	MaxLabels     = 10_000
	MaxCategories = 100_000
	// MaxCells bounds the stored values of one matrix.
	MaxCells = 2_000_000_000
	// MaxLine bounds a line, or a row with quoted line breaks, in bytes.
	MaxLine = 64 << 20
	// MaxDepth bounds the nesting of a JSON record or of an Arrow column.
	MaxDepth = 32
	// MaxUnpacked bounds what a compressed file may unpack to, in bytes.
	MaxUnpacked = 32 << 30
	// MaxDeflateRatio is more than any deflate stream can expand by.
	MaxDeflateRatio = 1040
)

// Within returns an error if count passes limit.
func Within[T int | int64 | uint64](what string, count, limit T) error {
	if count > limit {
		return notice.Errorf(notice.TooLarge, "%d %s; the limit is %d", count, what, limit)
	}
	return nil
}

// CheckSize returns an error if a dense matrix of the given size passes a limit.
func CheckSize(rows, cols int) error {
	if err := Within("rows", rows, MaxRows); err != nil {
		return err
	}
	if err := Within("columns", cols, MaxColumns); err != nil {
		return err
	}
	return Within("cells", int64(rows)*int64(cols), MaxCells)
}
