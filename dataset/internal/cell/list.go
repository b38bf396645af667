package cell

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// Item is an entry of a list.
type Item struct {
	Text []byte
	// Quoted means that the item is text, even if it looks like a number or like None.
	Quoted bool
	// Entry counts, from 0, the entries of the outermost list. The items of a list inside it share one.
	Entry int32
}

// Number returns the item as a number. True is 1, False is 0 and None is NaN.
func (it Item) Number() (v float64, ok bool) {
	if it.Quoted {
		return 0, false
	}
	if v, ok := Plain(it.Text, Point); ok {
		return v, true
	}
	var buf [8]byte
	switch string(short(&buf, bytes.TrimPrefix(it.Text, []byte("np.")))) {
	case "true", "true_":
		return 1, true
	case "false", "false_":
		return 0, true
	case "none", "null", "nan", "<na>":
		return math.NaN(), true
	}
	v, err := strconv.ParseFloat(string(it.Text), 64)
	return v, err == nil && !bytes.ContainsAny(it.Text, "_xX")
}

// Elided reports whether the item is the "..." that NumPy prints for the middle of a long array.
func (it Item) Elided() bool { return !it.Quoted && string(it.Text) == "..." }

// List reads a cell that holds a list as JSON, Python, NumPy, PyTorch or R prints it:
//
//	["a", "b"]   ['a' 'b']   [a, b]   ('a', 'b')   {'a', 'b'}   c("a", "b")
//	[0. 1. 0.]   array([0, 1], dtype=int8)   [np.str_('a')]   {"choices": ["a", "b"]}
//
// Lists inside lists are flattened. The items are appended to dst, and may share the cell's bytes.
func List(dst []Item, text []byte) (items []Item, ok bool) {
	if len(text) < 2 || !isCloser(text[len(text)-1]) {
		return dst, false
	}
	if text[len(text)-2] == '0' && emptyVector.Match(text) {
		return dst, true
	}
	p := listParser{rest: text, items: dst}
	closer, ok := p.open()
	if ok && text[0] != '(' && closer == ')' && bytes.HasPrefix(p.rest, []byte("[")) {
		p.outermost = 1 // The list is inside a call, such as array([...]).
	}
	if !ok || !p.sequence(closer, 0) || len(p.rest) > 0 {
		return dst, false
	}
	if text[0] == '(' && !isTuple(text, p.items[len(dst):]) {
		return dst, false
	}
	return p.items, true
}

// isTuple tells Python's tuples from words in brackets, and from an accountant's (1,234).
func isTuple(text []byte, items []Item) bool {
	for _, item := range items {
		if _, number := item.Number(); !number && !item.Quoted {
			return false
		}
	}
	return len(items) == 0 || items[0].Quoted || bytes.Contains(text, []byte(", ")) || bytes.HasSuffix(text, []byte(",)"))
}

// deepest bounds the nesting, and so the parser's stack.
const deepest = 16

var (
	// wrapper matches the calls that are printed around lists and around their items: the usual ones, and any around a list.
	wrapper = regexp.MustCompile(`^(?:(?:(?:np|numpy)\.\w+|array|tensor|set|frozenset|list|c|WrappedArray|ArraySeq)\(|\w+\(\[)`)
	// emptyVector matches what R prints for a vector without items.
	emptyVector = regexp.MustCompile(`^(?:character|integer|numeric|logical)\(0\)$`)
	// keyword matches the start of an argument such as dtype=float32.
	keyword = regexp.MustCompile(`^(?:dtype|name|shape|device|grad_fn|requires_grad)=`)
)

type listParser struct {
	rest  []byte
	items []Item
	// entry is the current [Item.Entry], which counts the entries at the depth outermost.
	entry     int32
	outermost int
}

func isCloser(c byte) bool  { return c == ']' || c == ')' || c == '}' }
func isQuote(c byte) bool   { return c == '"' || c == '\'' }
func isSpace(c byte) bool   { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isDivider(c byte) bool { return c == ',' || c == ';' || c == '|' }

// skip drops the bytes that match from the start of text.
func skip(text []byte, match func(byte) bool) []byte {
	for len(text) > 0 && match(text[0]) {
		text = text[1:]
	}
	return text
}

// open takes the start of a list, and returns the bracket that will close it.
func (p *listParser) open() (closer byte, ok bool) {
	length := 1
	switch c := p.rest[0]; {
	case c == '[':
		closer = ']'
	case c == '{':
		closer = '}'
	case c == '(':
		closer = ')'
	case c >= 'A' && wrapper.Match(p.rest):
		closer, length = ')', bytes.IndexByte(p.rest, '(')+1
	default:
		return 0, false
	}
	p.rest = p.rest[length:]
	return closer, true
}

// sequence takes items up to and including the closer.
func (p *listParser) sequence(closer byte, depth int) bool {
	for first := true; depth < deepest; first = false {
		p.rest = skip(p.rest, func(c byte) bool { return isSpace(c) || isDivider(c) })
		switch {
		case len(p.rest) == 0:
			return false
		case p.rest[0] == closer:
			p.rest = p.rest[1:]
			return true
		case closer == ')' && keyword.Match(p.rest):
			return p.skipArguments()
		case !p.item(closer, depth):
			return false
		}
		if bytes.HasPrefix(p.rest, []byte(":")) {
			return closer == '}' && first && p.onlyMember(depth)
		}
		if depth == p.outermost {
			p.entry++
		}
	}
	return false
}

// skipArguments passes over all that is left of a call.
func (p *listParser) skipArguments() bool {
	open := 1
	for i, c := range p.rest {
		switch c {
		case '(':
			open++
		case ')':
			open--
		}
		if open == 0 {
			p.rest = p.rest[i+1:]
			return true
		}
	}
	return false
}

// onlyMember takes the rest of an object whose key has just been read. Its one member must be a list, or Label Studio's rating.
func (p *listParser) onlyMember(depth int) bool {
	value := skip(p.rest[1:], isSpace)
	if len(p.items) == 0 || len(value) == 0 || value[0] != '[' && string(p.items[len(p.items)-1].Text) != "rating" {
		return false
	}
	p.items, p.rest = p.items[:len(p.items)-1], value
	if !p.item('}', depth) {
		return false
	}
	var closed bool
	p.rest, closed = bytes.CutPrefix(skip(p.rest, isSpace), []byte("}"))
	return closed
}

func (p *listParser) item(closer byte, depth int) bool {
	if inner, ok := p.open(); ok {
		return p.sequence(inner, depth+1)
	}
	if len(p.rest) > 1 && (p.rest[0] == 'u' || p.rest[0] == 'b') && isQuote(p.rest[1]) {
		p.rest = p.rest[1:]
	}
	if isQuote(p.rest[0]) {
		return p.quoted()
	}
	return p.bare(closer)
}

// bare takes an item without quotes. A space ends it only between numbers, so that [new york] has one item.
func (p *listParser) bare(closer byte) bool {
	end := wordEnd(p.rest, closer)
	next := skip(p.rest[end:], isSpace)
	nextWord := next[:wordEnd(next, closer)]
	if len(nextWord) > 0 && (!isScalar(p.rest[:end]) || !isQuote(next[0]) && !isScalar(nextWord)) {
		for end < len(p.rest) && p.rest[end] != closer && !isDivider(p.rest[end]) {
			end++
		}
	}
	text := Trim(p.rest[:end])
	p.items, p.rest = append(p.items, Item{Text: text, Entry: p.entry}), p.rest[end:]
	return len(text) > 0
}

func wordEnd(text []byte, closer byte) int {
	for i, c := range text {
		if c == closer || isSpace(c) || isDivider(c) {
			return i
		}
	}
	return len(text)
}

func isScalar(word []byte) bool {
	item := Item{Text: word}
	_, number := item.Number()
	return number || item.Elided()
}

func (p *listParser) quoted() bool {
	quote := p.rest[0]
	for end := 1; end < len(p.rest); end++ {
		switch p.rest[end] {
		case '\\':
			end++
		case quote:
			p.items = append(p.items, Item{Text: Trim(unescape(p.rest[:end+1])), Quoted: true, Entry: p.entry})
			p.rest = p.rest[end+1:]
			return true
		}
	}
	return false
}

// unescape returns what a JSON or Python string, given with its quotes, stands for.
func unescape(literal []byte) []byte {
	inside := literal[1 : len(literal)-1]
	if bytes.IndexByte(inside, '\\') < 0 {
		return inside
	}
	var decoded string
	if json.Unmarshal(literal, &decoded) == nil {
		return []byte(decoded)
	}
	var text []byte
	for rest := string(inside); rest != ""; {
		letter, _, after, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil { // Python keeps a backslash that escapes nothing.
			letter, after = rune(rest[0]), rest[1:]
		}
		text, rest = utf8.AppendRune(text, letter), after
	}
	return text
}
