package dataset

import (
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// declareListings finds the columns whose cells list the answers of several people.
func declareListings(fields []source.Field, opts Options) {
	for j := range fields {
		question, listing := listingOf(fields, fields[j], opts)
		if listing == nil {
			continue
		}
		fields[j].Question, fields[j].Listing = question, listing
		// Argilla keeps a model's suggestion beside people's answers. As a feature it would be a vote in disguise.
		for _, name := range []string{listing.People, listing.Status, question + ".suggestion*", question + "-suggestion*"} {
			for _, k := range named(fields, name) {
				fields[k].Role = source.Aside
			}
		}
	}
}

func isTypedList(f source.Field) bool { return f.Tags || f.NumberList }

// listingOf returns nil unless a field lists answers. Such a field is named like "mood.responses", or a list of people runs beside it.
func listingOf(fields []source.Field, f source.Field, opts Options) (question string, listing *source.Listing) {
	if question, ok := strings.CutSuffix(f.Name, source.AnswersSuffix); ok && !f.Numeric {
		return question, &source.Listing{People: f.Name + source.PeopleSuffix, Status: f.Name + source.StatusSuffix}
	}
	if opts.AnnotatorID != "" && (f.Name == opts.AnnotatorColumns || f.Name == opts.Labels) {
		people := named(fields, opts.AnnotatorID)
		if people != nil && (f.Name == opts.AnnotatorColumns || isTypedList(fields[people[0]])) {
			return f.Name, &source.Listing{People: opts.AnnotatorID}
		}
	}
	// A list of objects gives the columns "mood.value" and "mood.user_id".
	dot := strings.LastIndexByte(f.Name, '.')
	if dot < 0 || !isTypedList(f) {
		return "", nil
	}
	list, member := f.Name[:dot], f.Name[dot+1:]
	if member != "value" && f.Name != opts.Labels && !slices.Contains(answerHeaders, joinedName(member)) {
		return "", nil
	}
	for _, j := range named(fields, list+".*") {
		if other := fields[j]; isTypedList(other) && slices.Contains(annotatorHeaders, joinedName(other.Name[dot+1:])) {
			return strings.TrimPrefix(list, "responses."), &source.Listing{People: other.Name, Status: list + source.StatusSuffix}
		}
	}
	return "", nil
}
