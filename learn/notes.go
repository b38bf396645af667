package learn

import "github.com/clip2le/clip2le/notice"

// The kinds of this package's notes.
const (
	noteCodeUnused     notice.Kind = "classifier-without-code"
	noteUnlabelledRows notice.Kind = "unlabelled-rows"
	noteSharedIDs      notice.Kind = "shared-ids"
	noteLeakyTestRows  notice.Kind = "leaky-test-rows"
	noteVotesUnused    notice.Kind = "votes-unused"
	noteHoldsRows      notice.Kind = "holds-rows"
	noteScoredAgainst  notice.Kind = "scored-against"
)
