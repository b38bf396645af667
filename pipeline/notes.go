package pipeline

import (
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
)

// The kinds of this package's notes.
const (
	notePoorModel    notice.Kind = "poor-model"
	noteFittedRows   notice.Kind = "fitted-rows"
	noteMethod       notice.Kind = "method"
	noteUnlabelled   notice.Kind = "unlabelled-rows"
	noteSample       notice.Kind = "sample"
	noteBlockWeights notice.Kind = "block-weights"
	noteUnusedModel  notice.Kind = "unused-model"
)

func setNotices(result *enhance.Result, lists ...[]notice.Note) {
	result.Notices = slices.Concat(lists...)
	result.Notes = notice.Texts(result.Notices)
}

// noticesOf returns a result's notes with their kinds. A caller's own method may give only texts.
func noticesOf(result *enhance.Result) []notice.Note {
	notices := result.Notices
	for _, text := range result.Notes {
		if !slices.Contains(notice.Texts(notices), text) {
			notices = append(slices.Clip(notices), notice.Notef(noteMethod, "%s", text))
		}
	}
	return notices
}
