package dataset

import (
	"bytes"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// listedAnswers reads a column whose cells each list several people's answers, as Argilla's and Label Studio's do.
type listedAnswers struct {
	r *reader
	// Beside the field of answers may run lists of who gave each, and of whether they submitted it.
	answers, people, status int
	who                     codedColumn
	// unsubmitted counts the answers that were drafts, or were discarded.
	unsubmitted int
}

func newListedAnswers(r *reader, field int) *listedAnswers {
	find := func(name string) int {
		return slices.IndexFunc(r.Fields, func(f source.Field) bool { return name != "" && f.Name == name })
	}
	l := &listedAnswers{r: r, answers: field, people: absent, status: absent}
	if listing := r.Fields[field].Listing; listing != nil {
		l.people, l.status = find(listing.People), find(listing.Status)
	}
	return l
}

// each passes on the answers of the current row, and keeps who gave them.
func (l *listedAnswers) each(take func(answer []byte)) error {
	answers, people, status := l.entries(l.answers), l.entries(l.people), l.entries(l.status)
	for k, answer := range answers {
		switch state := string(entryAt(status, k)); {
		case len(answer) == 0:
		case state == "discarded" || state == "draft":
			l.unsubmitted++
		case people != nil && k >= len(people):
			return l.r.errorAt(l.r.here(l.people), "names fewer people than there are answers")
		default:
			take(answer)
			l.who.add(entryAt(people, k))
		}
	}
	return nil
}

func entryAt(entries [][]byte, k int) []byte {
	if k < len(entries) {
		return entries[k]
	}
	return nil
}

// entries returns the entries of a field's list in the current row. A null is empty, and a list of several items is JSON.
func (l *listedAnswers) entries(field int) (entries [][]byte) {
	if field == absent {
		return nil
	}
	text := l.r.text(field)
	items, isList := cell.List(nil, text)
	switch {
	case cell.Missing(text), string(text) == "None":
		return nil
	case !isList && l.r.Fields[field].Tags:
		return bytes.Split(text, []byte(";"))
	case !isList:
		return [][]byte{text}
	}
	for len(items) > 0 {
		n := 1
		for n < len(items) && items[n].Entry == items[0].Entry {
			n++
		}
		for len(entries) < int(items[0].Entry) {
			entries = append(entries, nil) // An empty list has no items.
		}
		entries, items = append(entries, entryText(items[:n])), items[n:]
	}
	return entries
}

func entryText(items []cell.Item) []byte {
	if len(items) == 1 {
		if v, _ := items[0].Number(); math.IsNaN(v) {
			return nil
		}
		return items[0].Text
	}
	quoted := make([][]byte, len(items))
	for k, item := range items {
		quoted[k] = jsonl.Quote(string(item.Text))
	}
	return slices.Concat([]byte("["), bytes.Join(quoted, []byte(",")), []byte("]"))
}

// finish returns the people's names, which are nil if the file has none, and who gave each answer.
func (l *listedAnswers) finish(n *notes) (names []string, index []int32) {
	if l.unsubmitted > 0 {
		n.addf(noteVotes, "left out %s in draft or discarded", count(l.unsubmitted, "answer"))
	}
	return numberPeople(&l.who, false, n)
}
