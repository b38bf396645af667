package pretrained

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/clip2le/clip2le/models/picture"
	"github.com/clip2le/clip2le/models/pretrained/internal/tokenizer"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/runtime"
)

// reader turns cells into a network's input. Each is read twice, to plan and to run, so that only a batch is ever in memory.
type reader interface {
	// describe looks at a value, cheaply.
	describe(value string) (description, error)
	// add appends a value to a batch of others that have as many tokens.
	add(batch *runtime.Tensor, value string, d description) error
	// sample returns a batch of one.
	sample() runtime.Tensor
}

// description is what is known of a value before it is encoded.
type description struct {
	// key is a hash of all that decides the vector.
	key vectorcache.Key
	// tokens measures the work. unknown counts those that the vocabulary lacks, and fragments those that continue a word.
	tokens, unknown, fragments int
	cut                        bool
}

func keyOf(content []byte) vectorcache.Key {
	sum := sha256.Sum256(content)
	return vectorcache.Key(sum[:])
}

type textReader struct {
	tokenizer *tokenizer.Tokenizer
	// maxTokens counts those that frame the text.
	maxTokens int
	lower     bool
	prompt    string
	// ending follows each text, and is never cut.
	ending []int64
}

func (r textReader) tokens(text string) (ids []int64, cut bool) {
	text = r.prompt + strings.TrimSpace(text)
	if r.lower {
		text = strings.ToLower(text)
	}
	room := max(1, r.maxTokens-len(r.tokenizer.Frame(r.ending)))
	ids, cut = r.tokenizer.Head(text, room)
	return r.tokenizer.Frame(ids, r.ending), cut
}

// describe hashes the tokens, so texts that the model cannot tell apart are encoded once.
func (r textReader) describe(text string) (description, error) {
	ids, cut := r.tokens(text)
	content, err := binary.Append(nil, binary.LittleEndian, ids)
	return description{
		key: keyOf(content), cut: cut,
		tokens: len(ids), unknown: r.tokenizer.CountUnknown(ids), fragments: r.tokenizer.CountFragments(ids),
	}, err
}

func (r textReader) add(batch *runtime.Tensor, text string, _ description) error {
	ids, _ := r.tokens(text)
	batch.Int64 = append(batch.Int64, ids...)
	batch.Shape = []int{len(batch.Int64) / max(1, len(ids)), len(ids)}
	return nil
}

func (r textReader) sample() runtime.Tensor {
	ids := r.tokenizer.Frame([]int64{0})
	return runtime.Tensor{Shape: []int{1, len(ids)}, Int64: ids}
}

type imageReader struct{ processor *picture.Processor }

// pixelsPerToken is ViT's usual patch.
const pixelsPerToken = 16 * 16

func (r imageReader) describe(path string) (description, error) {
	content, err := picture.ReadFile(path)
	return description{key: keyOf(content), tokens: 1 + r.processor.Size.X*r.processor.Size.Y/pixelsPerToken}, err
}

func (r imageReader) add(batch *runtime.Tensor, path string, d description) error {
	content, err := picture.ReadFile(path)
	if err != nil {
		return err
	}
	if keyOf(content) != d.key {
		return errors.New("the file changed while it was being read")
	}
	decoded, err := picture.Decode(content)
	if err != nil {
		return err
	}
	r.processor.Pixels(r.grow(batch), decoded)
	return nil
}

// grow adds an image of zeros to a batch, and returns its values.
func (r imageReader) grow(batch *runtime.Tensor) []float32 {
	before := len(batch.Float32)
	batch.Float32 = append(batch.Float32, make([]float32, r.processor.Values())...)
	batch.Shape = []int{len(batch.Float32) / r.processor.Values(), 3, r.processor.Size.Y, r.processor.Size.X}
	return batch.Float32[before:]
}

func (r imageReader) sample() (batch runtime.Tensor) {
	r.grow(&batch)
	return batch
}
