// Package safetensors reads a model's weights a tensor or a row at a time, so that the file is never all in memory.
//
// A file is the size of its header in 8 bytes, the header in JSON, and the values, all little-endian.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/x448/float16"
)

// maxHeader is the format's own limit, in bytes.
const maxHeader = 100_000_000

var errDamaged = errors.New("not a safetensors file, or one that was cut short")

// Tensor is a stored array. It is safe for concurrent use.
type Tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`

	data io.ReaderAt
}

// Parse reads the header of a file of the given size, and returns its tensors by name. They read from r.
func Parse(r io.ReaderAt, size int64) (map[string]Tensor, error) {
	file := io.NewSectionReader(r, 0, size)
	var headerSize uint64
	if binary.Read(file, binary.LittleEndian, &headerSize) != nil || headerSize > maxHeader {
		return nil, errDamaged
	}
	var entries map[string]json.RawMessage
	if json.NewDecoder(io.LimitReader(file, int64(headerSize))).Decode(&entries) != nil {
		return nil, errDamaged
	}
	delete(entries, "__metadata__")
	start := int64(binary.Size(headerSize)) + int64(headerSize)
	tensors := map[string]Tensor{}
	for name, entry := range entries {
		var t Tensor
		if json.Unmarshal(entry, &t) != nil || !t.fits(size-start) {
			return nil, errDamaged
		}
		t.data = io.NewSectionReader(r, start+t.Offsets[0], t.Offsets[1]-t.Offsets[0])
		tensors[name] = t
	}
	return tensors, nil
}

// floatSizes holds the types that can be read, with their sizes in bytes.
var floatSizes = map[string]int{"F32": 4, "F16": 2, "BF16": 2}

// fits reports whether t lies within so many bytes, and whether it fills its shape.
func (t Tensor) fits(room int64) bool {
	begin, end := t.Offsets[0], t.Offsets[1]
	bytes := float64(floatSizes[t.Type]) // A float cannot wrap round.
	for _, size := range t.Shape {
		if size < 0 {
			return false
		}
		bytes *= float64(size)
	}
	return 0 <= begin && begin <= end && end <= room && (floatSizes[t.Type] == 0 || bytes == float64(end-begin))
}

// Floats returns all the values.
func (t Tensor) Floats() ([]float32, error) {
	values := make([]float32, int(t.Offsets[1]-t.Offsets[0])/max(1, floatSizes[t.Type]))
	return values, t.ReadAt(values, 0)
}

// ReadAt fills dst with the values from number first on.
func (t Tensor) ReadAt(dst []float32, first int) error {
	size, ok := floatSizes[t.Type]
	if !ok {
		return fmt.Errorf("weights of the type %s are not supported, only F32, F16 and BF16", t.Type)
	}
	raw := make([]byte, size*len(dst))
	if n, err := t.data.ReadAt(raw, int64(first)*int64(size)); n < len(raw) {
		return fmt.Errorf("cannot read the weights: %w", err)
	}
	switch t.Type {
	case "F32":
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case "F16":
		for i := range dst {
			dst[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
		}
	case "BF16": // The upper half of a float32.
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	}
	return nil
}
