package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/rivo/uniseg"
)

// charsmap is SentencePiece's compiled list of replacements, mostly those of NFKC.
type charsmap struct {
	// trie is a double array in the layout of Darts-clone. It leads from a text to an offset in replacements.
	trie []uint32
	// replacements holds texts that each end with a zero byte.
	replacements string
}

// newCharsmap reads the trie's size in bytes, the trie and the replacements.
func newCharsmap(content []byte) (charsmap, error) {
	const unitSize = 4
	errDamaged := errors.New("its precompiled_charsmap is damaged")
	if len(content) < unitSize {
		return charsmap{}, errDamaged
	}
	size, rest := int64(binary.LittleEndian.Uint32(content)), content[unitSize:]
	if size > int64(len(rest)) {
		return charsmap{}, errDamaged
	}
	c := charsmap{trie: make([]uint32, size/unitSize), replacements: string(rest[size:])}
	_, err := binary.Decode(rest, binary.LittleEndian, c.trie)
	return c, err
}

// normalise replaces each short grapheme as a whole if it can, and otherwise each of its characters.
func (c charsmap) normalise(text string) string {
	const longestGrapheme = 5 // In bytes, as in Hugging Face's tokenizers.
	var b strings.Builder
	for state := -1; text != ""; {
		var grapheme string
		grapheme, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replacement, ok := c.find(grapheme); ok && len(grapheme) <= longestGrapheme {
			b.WriteString(replacement)
			continue
		}
		for _, r := range grapheme {
			if replacement, ok := c.find(string(r)); ok {
				b.WriteString(replacement)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

// find returns the replacement for the shortest start of text that has one.
func (c charsmap) find(text string) (replacement string, ok bool) {
	at := c.unit(0).offset()
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		node := c.unit(at)
		if node.label() != uint32(text[i]) {
			break
		}
		at ^= node.offset()
		if node.hasLeaf() {
			start := min(c.unit(at).value(), len(c.replacements))
			replacement, _, _ = strings.Cut(c.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// unit is one entry of the trie: a leaf's value, or a node's label and the offset to its children.
type unit uint32

// unit returns an entry that matches nothing for a place past the end.
func (c charsmap) unit(at uint32) unit {
	if int64(at) >= int64(len(c.trie)) {
		return 0
	}
	return unit(c.trie[at])
}

const leafBit = 1 << 31

func (u unit) label() uint32  { return uint32(u) & (leafBit | 0xFF) }
func (u unit) value() int     { return int(u &^ leafBit) }
func (u unit) hasLeaf() bool  { return u&(1<<8) != 0 }
func (u unit) offset() uint32 { return uint32(u>>10) << (8 * (u >> 9 & 1)) }
