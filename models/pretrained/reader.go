package pretrained

import (
	"crypto/sha256"
	"errors"

	"github.com/clip2le/clip2le/models/picture"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/runtime"
)

// reader turns cells into a network's input. Each is read twice, to plan and to run, so that only a batch is ever in memory.
type reader interface {
	// describe looks at a value, cheaply.
	describe(value string) (description, error)
	// read returns a value as a batch of one, or a long text as one for each window.
	read(value string, d description) ([]runtime.Tensor, error)
	// sample returns a batch of one.
	sample() runtime.Tensor
}

// description is what is known of a value before it is encoded.
type description struct {
	// key is a hash of all that decides the vector.
	key vectorcache.Key
	// tokens measures the work. unknown counts those that the vocabulary lacks, and fragments those that continue a word.
	tokens, unknown, fragments int
	// long says that a text takes several windows, and cut that it is not read to its end.
	long, cut bool
}

func keyOf(content []byte) vectorcache.Key {
	sum := sha256.Sum256(content)
	return vectorcache.Key(sum[:])
}

type imageReader struct {
	processor *picture.Processor
	decode    func(content []byte) (*picture.Picture, error)
}

// pixelsPerToken is ViT's usual patch.
const pixelsPerToken = 16 * 16

func (r imageReader) describe(path string) (description, error) {
	content, err := picture.ReadFile(path)
	return description{key: keyOf(content), tokens: 1 + r.processor.Size.X*r.processor.Size.Y/pixelsPerToken}, err
}

func (r imageReader) read(path string, d description) ([]runtime.Tensor, error) {
	content, err := picture.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if keyOf(content) != d.key {
		return nil, errors.New("the file changed while it was being read")
	}
	decoded, err := r.decode(content)
	if err != nil {
		return nil, err
	}
	input := r.sample()
	r.processor.Pixels(input.Float32, decoded)
	return []runtime.Tensor{input}, nil
}

func (r imageReader) sample() runtime.Tensor {
	return runtime.Tensor{Shape: []int{1, 3, r.processor.Size.Y, r.processor.Size.X}, Float32: make([]float32, r.processor.Values())}
}
