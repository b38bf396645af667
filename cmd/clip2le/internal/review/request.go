package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
)

// refusal is an error with its own status, whose text is meant for the user.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// endpoint is a handler whose error becomes the answer, in plain text.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := e(w, r)
	if refused, ok := errors.AsType[refusal](err); ok {
		http.Error(w, refused.text, refused.status)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// readJSON reads a request's body.
func readJSON(r *http.Request, body any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal{http.StatusRequestEntityTooLarge, "The request is too large."}
	}
	if err != nil {
		return badRequest("The request cannot be read: %v.", err)
	}
	return nil
}

// query reads the numbers of an address, and keeps the first fault among them.
type query struct {
	url.Values
	err error
}

func queryOf(r *http.Request) *query { return &query{Values: r.URL.Query()} }

// index returns a number from 0 that is below count, or -1 if the address has none.
func (q *query) index(name string, count int) int {
	if q.Get(name) == "" {
		return -1
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 0 || n >= count {
		q.fail(name)
		return -1
	}
	return n
}

// required is [query.index] for a number that must be there.
func (q *query) required(name string, count int) int {
	if q.Get(name) == "" {
		q.fail(name)
	}
	return q.index(name, count)
}

func (q *query) fail(name string) {
	if q.err == nil {
		q.err = refusal{http.StatusNotFound, "There is no such " + name + "."}
	}
}

func (q *query) filter(f *findings.Findings) filter {
	labels := f.Table.Labels.Cols
	chosen := filter{Show: q.Get("show"), Search: q.Get("search"), Label: q.index("label", labels), Annotator: q.index("annotator", len(f.AnnotatorNames()))}
	if !slices.Contains([]string{showOpen, showUnlabelled, showSkipped, showChecked}, chosen.Show) {
		q.fail("list")
	}
	if text := q.Get("pair"); text != "" {
		pair, ok := findings.ParsePair(text, labels)
		if !ok {
			q.fail("pair")
		}
		chosen.Pair = &pair
	}
	return chosen
}
