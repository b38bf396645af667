package pretrained

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/models/pretrained/internal/tokenizer"
	"github.com/clip2le/clip2le/runtime"
)

// maxTextTokens bounds the time that one text takes: about 12,000 words, or three seconds of a core with the default model.
const maxTextTokens = 16384

// textReader cuts a text into windows that the model can read.
type textReader struct {
	tokenizer *tokenizer.Tokenizer
	// maxTokens is the length of a window, with the tokens that frame it.
	maxTokens int
	// oneWindow cuts a text at maxTokens, and not at [maxTextTokens].
	oneWindow bool
	// keepEnd says that a text which is too long loses its start.
	keepEnd bool
	lower   bool
	// prompt starts each window, and ending follows it. The pooling leaves out the first unpooled tokens.
	prompt   string
	ending   []int64
	unpooled int
}

func (r textReader) cased(text string) string {
	if r.lower {
		return strings.ToLower(text)
	}
	return text
}

func (r textReader) promptTokens() []int64 { return r.tokenizer.Encode(r.cased(r.prompt)) }

// room returns the number of tokens in a window that are left for the prompt and the text.
func (r textReader) room() int { return max(1, r.maxTokens-len(r.tokenizer.Frame(r.ending))) }

// limit returns the number of a text's tokens that are read.
func (r textReader) limit() int {
	if r.oneWindow {
		return r.room()
	}
	return max(r.room(), maxTextTokens)
}

// windows returns the model's inputs for a text: one if it fits, and otherwise the fewest of nearly equal length.
func (r textReader) windows(text string) (windows [][]int64, cut bool) {
	text = r.cased(r.prompt + strings.TrimSpace(text))
	ids, cut := r.tokenizer.Head(text, r.limit())
	wantsTail := cut && r.keepEnd
	if len(ids) <= r.room() && !wantsTail {
		return [][]int64{r.tokenizer.Frame(ids, r.ending)}, cut
	}
	// The prompt's last token, such as a space, may have merged with the text's first.
	prompt := commonStart(ids, r.promptTokens())
	ids = ids[len(prompt):]
	if wantsTail {
		ids = r.tokenizer.Tail(text, len(ids))
	}
	room := max(1, r.room()-len(prompt))
	count := max(1, (len(ids)+room-1)/room)
	for k := range count {
		windows = append(windows, r.tokenizer.Frame(prompt, ids[k*len(ids)/count:(k+1)*len(ids)/count], r.ending))
	}
	return windows, cut
}

func commonStart(a, b []int64) []int64 {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// describe hashes the tokens, so texts that the model cannot tell apart are encoded once.
func (r textReader) describe(text string) (description, error) {
	windows, cut := r.windows(text)
	ids := slices.Concat(windows...)
	d := description{
		tokens: len(ids), unknown: r.tokenizer.CountUnknown(ids), fragments: r.tokenizer.CountFragments(ids),
		long: len(windows) > 1, cut: cut,
	}
	if r.unpooled > 0 { // The same tokens then give another vector under a shorter prompt.
		ids = append(ids, -int64(r.unpooled))
	}
	content, err := binary.Append(nil, binary.LittleEndian, ids)
	d.key = keyOf(content)
	return d, err
}

func (r textReader) read(text string, _ description) (inputs []runtime.Tensor, err error) {
	windows, _ := r.windows(text)
	for _, ids := range windows {
		inputs = append(inputs, tokenInput(ids))
	}
	return inputs, nil
}

func (r textReader) sample() runtime.Tensor {
	return tokenInput(r.tokenizer.Frame(make([]int64, 1+r.unpooled)))
}

func tokenInput(ids []int64) runtime.Tensor {
	return runtime.Tensor{Shape: []int{1, len(ids)}, Int64: ids}
}
