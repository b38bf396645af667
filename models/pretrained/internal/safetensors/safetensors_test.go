package safetensors

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func fileOf(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func parse(content []byte) (map[string]Tensor, error) {
	return Parse(bytes.NewReader(content), int64(len(content)))
}

// sample holds 1.5 and -2 in each type of float.
var sample = fileOf(`{"__metadata__": {"format": "pt"},
	"F32": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}, "F16": {"dtype": "F16", "shape": [1, 2], "data_offsets": [8, 12]},
	"BF16": {"dtype": "BF16", "shape": [2], "data_offsets": [12, 16]}, "ids": {"dtype": "U8", "shape": [1], "data_offsets": [16, 17]}}  `,
	"\x00\x00\xc0\x3f\x00\x00\x00\xc0"+"\x00\x3e\x00\xc0"+"\xc0\x3f\x00\xc0"+"\x07")

func TestEachTypeOfFloatIsRead(t *testing.T) {
	tensors := testkit.Must(parse(sample))
	for name := range floatSizes {
		last := make([]float32, 1)
		if got := testkit.Must(tensors[name].Floats()); !slices.Equal(got, []float32{1.5, -2}) || tensors[name].ReadAt(last, 1) != nil || last[0] != -2 {
			t.Errorf("%s gives %v, and %v last", name, got, last)
		}
		testkit.WantError(t, tensors[name].ReadAt(last, 2), "cannot read")
	}
	_, err := tensors["ids"].Floats()
	testkit.WantError(t, err, "U8")
}

func TestDamageIsRefused(t *testing.T) {
	for _, content := range [][]byte{
		nil, sample[:20], sample[:len(sample)-1], []byte("version https://git-lfs.github.com/spec/v1"),
		fileOf(`{"a": {"dtype": "F32", "shape": [4611686018427387905], "data_offsets": [0, 4]}}`, "1234"),
		fileOf(`{"a": {"dtype": "F32", "shape": [-1, -1], "data_offsets": [0, 4]}}`, "1234"),
	} {
		_, err := parse(content)
		testkit.WantError(t, err, "cut short")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, content []byte) {
		tensors, _ := parse(content)
		for name, tensor := range tensors {
			if values, _ := tensor.Floats(); len(values) > len(content) {
				t.Errorf("%s has %d values", name, len(values))
			}
		}
	})
}
