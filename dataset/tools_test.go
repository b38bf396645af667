package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

// Each export holds these ballots, and a second row that nobody has answered.
const exported = "[0:ann:cat 0:bo:dog 2:ann:cat+dog 2:bo:dog]"

func studioAnnotation(person, choices string, cancelled bool) string {
	return fmt.Sprintf(`{"completed_by": {"id": 1, "email": %q}, "was_cancelled": %t, "lead_time": 4.2, "result": [
		{"from_name": "box", "type": "choices", "value": {"x": 5, "choices": ["tail"]}},
		{"from_name": "remark", "type": "textarea", "value": {"text": ["fine"]}},
		{"from_name": "pet", "type": "choices", "value": {"choices": [%s]}}]}`, person, cancelled, choices)
}

var studioExport = fmt.Sprintf(`[
	{"id": 7, "annotations": [%s, %s, %s], "predictions": [], "data": {"text": "One", "size": 1}, "project": 3},
	{"id": 8, "annotations": [], "data": {"text": "Two", "size": 2}},
	{"id": 9, "annotations": [%s, %s], "data": {"text": "Three", "size": 3}}]`,
	studioAnnotation("bo", `"dog"`, false), studioAnnotation("cy", `"fox"`, true), studioAnnotation("ann", `"cat"`, false),
	studioAnnotation("ann", `"dog", "cat"`, false), studioAnnotation("bo", `"dog"`, false))

const (
	argillaExport = `[
	{"id": "7", "fields": {"text": "One"}, "metadata": {"size": 1}, "suggestions": {"pet": {"value": "cat", "score": 0.9, "agent": null}},
	 "responses": {"pet": [{"value": ["dog"], "user_id": "bo"}, {"value": ["cat"], "user_id": "ann"}]}, "vectors": {}, "status": "completed", "_server_id": "a"},
	{"id": "8", "fields": {"text": "Two"}, "metadata": {"size": 2}, "suggestions": {}, "responses": {}, "vectors": {}, "status": "pending", "_server_id": "b"},
	{"id": "9", "fields": {"text": "Three"}, "metadata": {"size": 3}, "suggestions": {},
	 "responses": {"pet": [{"value": ["cat", "dog"], "user_id": "ann"}, {"value": ["dog"], "user_id": "bo"}]}, "vectors": {}, "status": "completed", "_server_id": "c"}]`
	argillaTable = `id,status,_server_id,text,size,pet.responses,pet.responses.users,pet.responses.status,pet.suggestion
7,completed,a,One,1,"['dog' 'fox' 'cat']","['bo' 'cy' 'ann']","['submitted' 'discarded' 'submitted']",cat
8,pending,b,Two,2,,,,dog
9,completed,c,Three,3,"[array(['cat', 'dog'], dtype=object) array([], dtype=object) array(['dog'], dtype=object)]","['ann' 'cy' 'bo']",,dog
`
	ownLists = `{"id": 7, "text": "One", "size": 1, "votes": [{"worker": "ann", "label": "cat"}, {"worker": "cy"}, {"label": "dog", "worker": "bo"}]}
{"id": 8, "text": "Two", "size": 2, "votes": []}
{"id": 9, "text": "Three", "size": 3, "votes": [{"worker": "ann", "label": ["cat", "dog"]}, {"worker": "bo", "label": "dog"}]}`
	prodigyExport = `{"text": "One", "_input_hash": 7, "_task_hash": 1, "options": [{"id": "cat"}], "accept": ["cat"], "answer": "accept", "_annotator_id": "ann"}
{"text": "One", "_input_hash": 7, "accept": ["fox"], "answer": "reject", "_annotator_id": "ann"}
{"text": "Two", "_input_hash": 8, "accept": ["dog"], "answer": "ignore", "_annotator_id": "bo"}
{"text": "Three", "_input_hash": 9, "accept": ["cat", "dog"], "answer": "accept", "_annotator_id": "ann"}
{"text": "Three", "_input_hash": 9, "accept": ["dog"], "answer": "accept", "_annotator_id": "bo"}
{"text": "One", "_input_hash": 7, "accept": ["dog"], "answer": "accept", "_annotator_id": "bo"}`
	mturkExport = `"HITId","AssignmentId","WorkerId","AssignmentStatus","Input.text","Answer.pet"
"7","a","ann","Approved","One","cat"
"7","b","bo","Submitted","One","dog"
"8","c","bo","Rejected","Two","fox"
"9","d","ann","Approved","Three","cat|dog"
"9","e","bo","Approved","Three","dog"
`
	doccanoAnn = `{"id": 7, "text": "One", "label": ["cat"], "Comments": []}
{"id": 8, "text": "Two", "label": [], "Comments": ["unsure"]}
{"id": 9, "text": "Three", "label": ["cat", "dog"], "Comments": []}`
	doccanoBo = `{"id": 9, "text": "Three", "label": ["dog"], "Comments": []}
{"id": 7, "text": "One", "label": ["dog"], "Comments": []}`
)

func TestToolsExportsGiveTheirVotes(t *testing.T) {
	toloka := strings.NewReplacer(",", "\t", `"`, "", "HITId", "ASSIGNMENT:task_id", "AssignmentId", "ASSIGNMENT:assignment_id", "WorkerId", "ASSIGNMENT:worker_id",
		"AssignmentStatus", "ASSIGNMENT:status", "Input.", "INPUT:", "Answer.", "OUTPUT:", "Rejected", "REJECTED").Replace(mturkExport)
	for name, c := range map[string]struct {
		content  string
		opts     Options
		features string
	}{
		"Label Studio":      {studioExport, Options{}, "[data.size]"},
		"by its question":   {studioExport, Options{Labels: "pet"}, "[data.size]"},
		"Argilla":           {argillaExport, Options{}, "[metadata.size]"},
		"Argilla's table":   {argillaTable, Options{Labels: "pet"}, "[size]"},
		"a list of objects": {ownLists, Options{ID: "id"}, "[size]"},
		"Prodigy":           {prodigyExport, Options{}, "[]"},
		"MTurk":             {mturkExport, Options{}, "[]"},
		"respelt":           {strings.NewReplacer("HITId", "hit_id", "WorkerId", "Worker ID", "Answer.", "ANSWER.", "Rejected", "rejected").Replace(mturkExport), Options{}, "[]"},
		"a taxonomy":        {strings.NewReplacer(`"choices": ["dog", "cat"]`, `"taxonomy": [["pet", "dog"], ["pet", "cat"]]`).Replace(studioExport), Options{}, "[data.size]"},
		"Toloka":            {toloka, Options{}, "[]"},
		"a named person":    {strings.NewReplacer("HITId", "id", "WorkerId", "who", `"fox"`, "").Replace(mturkExport), Options{Labels: "pet", AnnotatorID: "who"}, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, "export", c.content)
			c.opts.Text = "text"
			table := load(t, path, c.opts)
			wantEqual(t, "ballots", ballots(t, table), exported)
			wantEqual(t, "rows", []any{table.IDs, table.Content[0].Values, table.Schema.Labels}, "[[7 8 9] [One Two Three] [cat dog]]")
			wantEqual(t, "features", table.Schema.Features.EncodedNames(), c.features)
			for part, err := range Stream(t.Context(), path, table.Schema, Options{AnnotatorID: c.opts.AnnotatorID}) {
				must(t, err)
				wantEqual(t, "streamed", []any{part.IDs, ballots(t, part)}, "[[7 8 9] "+exported+"]")
			}
			data := file(t, "items.csv", "id,x\n7,1\n8,2\n9,3\n")
			beside := load(t, data, Options{Votes: path, Labels: c.opts.Labels, AnnotatorID: c.opts.AnnotatorID})
			wantEqual(t, "beside the data", ballots(t, beside), exported)
		})
	}
}

func TestOneOfSeveralQuestionsMustBeNamed(t *testing.T) {
	path := file(t, "a.json", strings.ReplaceAll(studioExport, `"type": "textarea", "value": {"text": ["fine"]}`, `"type": "rating", "value": {"rating": 4}`))
	_, err := Load(t.Context(), path, Options{})
	testkit.WantError(t, err, `2 questions, in "remark.responses", "pet.responses"`)
	table := load(t, path, Options{Labels: "remark", LabelsOptional: true})
	wantEqual(t, "ratings", []any{ballots(t, table), table.Schema.Features.EncodedNames()}, "[[0:ann:4 0:bo:4 2:ann:4 2:bo:4] [data.text=One data.text=Three data.text=Two data.size]]")
}

func zipped(tb testing.TB, namesAndContents ...string) string {
	tb.Helper()
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for k := 0; k < len(namesAndContents); k += 2 {
		w, err := archive.Create(namesAndContents[k])
		must(tb, err)
		_, err = w.Write([]byte(namesAndContents[k+1]))
		must(tb, err)
	}
	must(tb, archive.Close())
	return b.String()
}

func TestAFileForEachAnnotator(t *testing.T) {
	ann := file(t, "ann.jsonl", doccanoAnn)
	bo := beside(t, ann, "bo.jsonl", doccanoBo)
	beside(t, ann, "cy.jsonl", "")
	archive := file(t, "export.zip", zipped(t, "ann.jsonl", doccanoAnn, "__MACOSX/._ann.jsonl", "\x00", "bo.jsonl", doccanoBo))
	for name, c := range map[string]struct {
		data string
		opts Options
	}{
		"listed":        {ann, Options{Votes: ann, MoreVotes: []string{bo}}},
		"a folder":      {filepath.Dir(ann), Options{}},
		"an archive":    {archive, Options{}},
		"mixed formats": {ann, Options{Votes: ann, MoreVotes: []string{file(t, "bo.csv", "Label,id\ndog,9\ndog,7\n")}}},
		"beside data":   {file(t, "items.csv", "id,x\n7,1\n8,2\n9,3\n"), Options{Votes: bo, MoreVotes: []string{ann}}},
	} {
		wantEqual(t, name, ballots(t, load(t, c.data, c.opts)), exported)
	}
	_, err := Load(t.Context(), ann, Options{Votes: ann, MoreVotes: []string{file(t, "bo.csv", "id,label\n7,dog\n9,0.5\n")}})
	testkit.WantError(t, err, "line 3 of", "bo.csv")
	alone := load(t, file(t, "all.zip", zipped(t, "all.jsonl", doccanoAnn)), Options{Text: "text"})
	wantRows(t, "an empty list is no answer", alone.Labels, rows{{1, 0}, {nan, nan}, {1, 1}})
}

func TestAToolsOwnColumnsAreNotSuggestedAsLabels(t *testing.T) {
	for _, header := range []string{"_unit_id,_tainted,_worker_id,_country,_city,related", "unit,size,person,country,city,related"} {
		_, err := Load(t.Context(), file(t, "a.csv", header+"\n"+strings.Repeat("9,5,70,NA,NA,TRUE\n9,6,71,NA,NA,FALSE\n", 3)), Options{})
		wantTry(t, err, "labels", "related")
	}
}
