package pipeline

import "github.com/clip2le/clip2le/notice"

// The kinds of this package's notes.
const (
	notePoorModel    notice.Kind = "poor-model"
	noteFittedRows   notice.Kind = "fitted-rows"
	noteUnlabelled   notice.Kind = "unlabelled-rows"
	noteFewRows      notice.Kind = "few-rows-saved"
	noteSample       notice.Kind = "sample"
	noteBlockWeights notice.Kind = "block-weights"
	noteUnusedModel  notice.Kind = "unused-model"
)
