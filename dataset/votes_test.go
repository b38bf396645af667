package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/notice"
)

const (
	items     = "id,x\nk1,1\nk2,2\nk3,3\n"
	longVotes = "id,annotator,label\nk3,ann,cat;dog\nk1,ann,cat\nk1,bo,dog\nk3,bo,dog\nk1,cy,cat\n"
)

// ballots prints a table's ballots in a fixed order, as row:annotator:labels.
func ballots(tb testing.TB, t *Table) []string {
	tb.Helper()
	b := t.Ballots
	must(tb, b.Check(t.Rows(), len(t.Schema.Labels)))
	var printed []string
	for k, row := range b.Row {
		who := ""
		if b.Annotator != nil && b.Annotator[k] >= 0 {
			who = b.Annotators[b.Annotator[k]]
		}
		var names []string
		ticked, _ := b.Ticks.Row(k)
		for _, j := range ticked {
			names = append(names, t.Schema.Labels[j])
		}
		printed = append(printed, slices.Repeat([]string{fmt.Sprintf("%d:%s:%s", row, who, strings.Join(names, "+"))}, int(b.People(k)))...)
	}
	slices.Sort(printed)
	return printed
}

func TestVotesAsPeopleKeepThem(t *testing.T) {
	const want = "[0:ann:cat 0:bo:dog 0:cy:cat 2:ann:cat+dog 2:bo:dog]"
	swap := func(pairs ...string) string {
		return file(t, "v.csv", strings.NewReplacer(pairs...).Replace(longVotes))
	}
	numbered := []string{"k1", "0", "k3", "2"}
	for name, c := range map[string]struct {
		data string
		opts Options
	}{
		"long":              {items, Options{Votes: swap()}},
		"named id":          {strings.Replace(items, "id", "key", 1), Options{Votes: swap(), ID: "key"}},
		"shared id":         {strings.Replace(items, "id", "pet_id", 1), Options{Votes: swap("id,", "pet_id,")}},
		"task and worker":   {items, Options{Votes: swap("id,annotator", "Task,Worker")}},
		"camel case":        {items, Options{Votes: swap("id,annotator", "taskId,labelerId")}},
		"other answer name": {items, Options{Votes: swap("label", "pet"), Labels: "pet"}},
		"row numbers":       {items, Options{Votes: swap(append(numbered, "id,", "row,")...)}},
		"no ids":            {"x\n1\n2\n3\n", Options{Votes: swap(numbered...)}},
		"lists":             {items, Options{Votes: swap("cat;dog", `"['dog', 'cat']"`)}},
		"a line a tick":     {items, Options{Votes: swap("cat;dog", "cat\nk3,ann,dog")}},
		"said twice":        {items, Options{Votes: swap("cy,cat", "cy,cat\nk1,Cy,Cat\nk2,cy,")}},
		"0/1 columns":       {items, Options{Votes: swap("label", "cat,dog", "cat;dog", "1,1", "cat", "1,0", "dog", "0,1")}},
		"labels file":       {items, Options{LabelsFile: swap(), ID: "id"}},
		"and no id":         {items, Options{LabelsFile: swap()}},
		"annotator columns": {"x,ann,bo,cy\n1,cat,dog,cat\n2,,NA,\n3,dog;cat,dog,\n", Options{AnnotatorColumns: "last:3"}},
		"in a second file":  {items, Options{Votes: file(t, "w.csv", "id,ann,bo,cy\nk3,dog;cat,dog,\nk1,cat,dog,cat\n"), AnnotatorColumns: "*"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, "items.csv", c.data)
			table := load(t, path, c.opts)
			wantEqual(t, "ballots", ballots(t, table), want)
			wantRows(t, "features", table.Features, rows{{1}, {2}, {3}})
			wantRows(t, "labels", table.Labels, rows{{1, 0}, {nan, nan}, {0, 1}})
			wantNote(t, table.Notices, "5 ballots by 3 annotators on 2 rows, and none on 1 more")
			for part, err := range Stream(t.Context(), path, table.Schema, c.opts) {
				must(t, err)
				wantEqual(t, "streamed", ballots(t, part), want)
			}
		})
	}
}

func TestCountsOfVotes(t *testing.T) {
	const want = "[0::cat 0::cat 0::dog 2::dog 2::dog 2::dog]"
	counts := file(t, "c.csv", "id,cat,dog\nk3,,3\nk2,0,0\nk1,2,1\n")
	for data, opts := range map[string]Options{
		"x,cat,dog\n1,2,1\n2,,\n3,0,3\n": {Labels: "last:2"},
		"cat,dog\n2,1\n0,0\n0,3.0\n":     {Labels: "*"},
		items:                            {LabelsFile: counts, ID: "id"},
		items + "\n":                     {Votes: counts},
		items + "\n\n\n":                 {Votes: file(t, "v.csv", "id,label,n\nk1,cat,2\nk1,dog,1\nk3,dog,3\n")},
		items + "\n\n":                   {Votes: file(t, "v.csv", "id,label,count\nk1,cat,2\nk1,dog,1\nk2,cat,0\nk3,dog,3\n")},
	} {
		wantEqual(t, data, ballots(t, load(t, file(t, "a.csv", data), opts)), want)
	}
	path, opts := file(t, "a.csv", "x\n1\n2\n3\n"), Options{LabelsFile: file(t, "c.csv", "id,cat,dog\nk7,2,1\nk8,0,0\nk9,0,3\n")}
	for part, err := range Stream(t.Context(), path, load(t, path, opts).Schema, opts) {
		must(t, err)
		wantEqual(t, "streamed by position", ballots(t, part), want)
	}
	slip := file(t, "a.csv", "x,a,b\n1,0,1\n2,2,0\n3,1,1\n")
	_, err := Load(t.Context(), slip, Options{Labels: "a,b"})
	wantTry(t, err, "labels-are", "votes")
	table := load(t, slip, Options{Labels: "a,b", Counts: true})
	for part, err := range Stream(t.Context(), file(t, "b.csv", "x,a,b\n1,1,1\n"), table.Schema, Options{}) {
		must(t, err)
		wantEqual(t, "ones are counts for such a model", ballots(t, part), "[0::a 0::b]")
	}
	_, err = Load(t.Context(), file(t, "a.csv", "x,a,b\n1,1,2\n2,2,1\n"), Options{Labels: "a,b"})
	testkit.WantError(t, err, `"2" is not a label`)
	truth, err := LoadTruth(t.Context(), file(t, "a.csv", "id,a,b\n0,3,1\n1,0,2\n"), Options{Labels: "a,b"})
	must(t, err)
	wantRows(t, "shares", truth.Truth, rows{{.75, .25}, {0, 1}})
}

func TestVotesAlone(t *testing.T) {
	const want = "[0:ann:cat+dog 0:bo:dog 1:ann:cat 1:bo:dog 1:cy:cat]"
	path := file(t, "v.csv", longVotes)
	for _, opts := range []Options{{}, {Votes: path}, {ID: "id", Labels: "label"}} {
		table := load(t, path, opts)
		wantEqual(t, "ballots", ballots(t, table), want)
		wantEqual(t, "ids and features", []any{table.IDs, values(table.Features)}, "[[k3 k1] 2x0 []]")
		for part, err := range Stream(t.Context(), path, table.Schema, Options{}) {
			must(t, err)
			wantEqual(t, "streamed", ballots(t, part), want)
		}
	}
	path = file(t, "v.csv", "id,text,seconds,worker,label\n7,Good one,3,a,yes\n8,Bad one,4,a,no\n7,Good one,9,b,no\n")
	table := load(t, path, Options{Votes: path, Text: "text"})
	wantEqual(t, "texts", []any{table.Content, values(table.Features)}, "[[{text text [Good one Bad one]}] 2x0 []]")
}

func TestFaultsInVotesAreNamed(t *testing.T) {
	data := file(t, "items.csv", items)
	for content, want := range map[string]string{
		longVotes + "k9,bo,cat\n":                        `row 6, column "id": "k9" is the id of 0 rows`,
		"row,label\n1,cat\n3,dog\n":                      "from 0, not from 1",
		"annotator,label\na,cat\nb,dog\n":                `needs a column "id"`,
		"id,annotator\nk1,a\n":                           "no column of answers",
		"id,a,b\nk1,.5,.5\n":                             "distributions",
		"id,label,count\nk1,cat,1.5\n":                   "not a number of people",
		"id,label,count\nk1,cat,3e38\n":                  "not a number of people",
		"id,rater1,rater2\nk1,3,4\n":                     "seem to be people",
		"id,worker,score,time\nk1,a,3,9\n":               "cannot count votes",
		"id,a,all,b\n" + strings.Repeat("k1,1,3,2\n", 5): `"all" is the sum`,
		"id,annotator,label\nk1,a,\n":                    "no ballot",
	} {
		_, err := Load(t.Context(), data, Options{Votes: file(t, "v.csv", content)})
		testkit.WantError(t, err, "v.csv", want)
		if !errors.Is(err, notice.BadData) {
			t.Errorf("%v is not of the kind BadData", err)
		}
	}
	table := load(t, data, Options{Votes: file(t, "v.csv", longVotes+"k1,bo,dog\nk1,cy,DOG\nk2,bo,hip hop\nk2,cy,hip-hop\nk2,bo.,cat.\n")})
	for _, note := range []string{`left out 1 repeated ballot, by "bo"`, `1 repeated ballot with another answer`, `"DOG" as "dog"`, `"hip hop" and "hip-hop", "cat" and "cat."`, `annotators apart`} {
		wantNote(t, table.Notices, note)
	}
	_, err := streamAll(t, data, table.Schema, Options{Votes: file(t, "v.csv", longVotes+"k9,bo,cat\n")})
	testkit.WantError(t, err, `"k9"`)
}

func TestMinusOneIsNoAnswerInAnnotatorsColumns(t *testing.T) {
	table := load(t, file(t, "a.csv", "a,b\n0,-1\n-1,2\n1,1.0\n"), Options{AnnotatorColumns: "a,b"})
	wantEqual(t, "ballots", ballots(t, table), "[0:a:0 1:b:2 2:a:1 2:b:1]")
}

func TestPublicVotes(t *testing.T) {
	for set, opts := range map[string]Options{
		"chaosnli": {Text: "text,text2"}, "cifar10h": {Image: "image"}, "emotify": {}, "medical_relations": {Text: "text*"},
		"music_genre": {}, "politeness": {Text: "text"}, "vader_movies": {Text: "text"},
	} {
		data := func(name string) string { return testkit.Data(t, "votes/"+set+"/"+name+".csv") }
		opts.ID = "id"
		for name, perRow := range map[string]int{"one": 1, "three": 3} {
			with := opts
			with.Votes = data(name)
			table := load(t, data("items"), with)
			wantEqual(t, set+" "+name, table.Ballots.Len(), perRow*table.Rows())
			t.Log(set, name, table.Notices)
		}
		for name, counted := range map[string]bool{"majority": false, "all": true} {
			opts.LabelsFile = data(name)
			wantEqual(t, set+" "+name, load(t, data("items"), opts).Ballots != nil, counted)
		}
	}
}

func TestStreamFindsVotesByIDForAModelWithoutIDs(t *testing.T) {
	schema := Schema{Features: Columns{{Name: "x"}}, Labels: []string{"cat", "dog"}, Votes: true}
	opts := Options{Votes: file(t, "v.csv", "id,label\n0,dog\n0,fox\n")}
	for part, err := range Stream(t.Context(), file(t, "a.csv", "id,x\n1,5\n0,6\n"), schema, opts) {
		must(t, err)
		wantEqual(t, "ballots", ballots(t, part), "[1::dog]")
		wantNote(t, part.Notices, `has not seen: "fox"`)
	}
}

func TestHeadersOfVotesMayBeFeatures(t *testing.T) {
	for _, header := range []string{"id,count,label", "item,user,label"} {
		table := load(t, file(t, "a.csv", header+"\n1,5,a\n1,6,b\n"), Options{Labels: "label"})
		wantEqual(t, header, []any{table.Rows(), table.Ballots == nil}, "[2 true]")
	}
	table := load(t, file(t, "a.csv", items), Options{LabelsFile: file(t, "y.csv", "task,worker,answer,other\n1,0,0,1\n1,1,0,0\n0,0,1,0\n")})
	wantEqual(t, "labels", table.Schema.Labels, "[task worker answer other]")
}

func TestOtherPeoplesColumnsArePointedOut(t *testing.T) {
	wantAdvice(t, load(t, file(t, "a.csv", "ann,bo\ncat,dog\ndog,cat\n"), Options{Labels: "bo"}), "annotator-columns", "ann,bo")
}

func TestDoubtsAboutVotesAreTold(t *testing.T) {
	data := file(t, "items.csv", items)
	for content, want := range map[string]string{
		"id,judge,label,answer\nk1,a,cat,dog\nk2,b,dog,dog\n": `"label" as the answer, and left out 2 other columns of the votes: "judge", "answer"`,
		"id,judge,score\nk1,1,3\nk1,2,4\n":                    "added up the counts",
		"id,pet_id,label\nk1,k3,cat\nk2,k3,dog\n":             `"pet_id" is the row's id`,
	} {
		wantNote(t, load(t, data, Options{Votes: file(t, "v.csv", content)}).Notices, want)
	}
}

func TestVotesAreNotMatchedByPositionToATableWithIDs(t *testing.T) {
	data, opts := file(t, "a.csv", "item_id,x\n1,5\n0,6\n"), Options{Votes: file(t, "v.csv", "task,label\n0,cat\n1,dog\n")}
	_, err := Load(t.Context(), data, opts)
	wantTry(t, err, "id", "item_id")
	opts.ID = "item_id"
	wantEqual(t, "ballots", ballots(t, load(t, data, opts)), "[0::dog 1::cat]")
}

func TestAMissingAnnotatorIsNoPerson(t *testing.T) {
	table := load(t, file(t, "v.csv", "id,annotator,label\n1,NA,cat\n1,NA,dog\n1,NA,dog\n"), Options{})
	wantEqual(t, "ballots", ballots(t, table), "[0::cat 0::dog 0::dog]")
}

func TestASavedModelFindsItsColumnsOfVotes(t *testing.T) {
	data := file(t, "items.csv", items)
	for _, c := range []struct {
		votes, want string
		opts        Options
	}{
		{"id,ann,bo\nk1,0,2\nk2,1,\n", "[0:ann:0 0:bo:2 1:ann:1]", Options{AnnotatorColumns: "ann,bo"}},
		{"id,label,pet\nk1,cat,dog\nk2,cat,cat\n", "[0::dog 1::cat]", Options{Labels: "pet"}},
		{"id,cat,dog,label\nk1,2,1,cat\n", "[0::cat 0::cat 0::dog]", Options{Labels: "cat,dog"}},
	} {
		c.opts.Votes = file(t, "v.csv", c.votes)
		for part, err := range Stream(t.Context(), data, load(t, data, c.opts).Schema, Options{Votes: c.opts.Votes}) {
			must(t, err)
			wantEqual(t, c.votes, ballots(t, part), c.want)
		}
	}
}

func TestPeopleInAFileOfLabelsArePointedOut(t *testing.T) {
	table := load(t, file(t, "items.csv", items), Options{LabelsFile: file(t, "y.csv", "rater1,rater2\n0,1\n1,1\n1,0\n")})
	wantAdvice(t, table, "annotator-columns", "rater1,rater2")
}
