package dataset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestTheOrderOfVotesChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := file(t, "items.csv", "id,x\n0,1\n1,2\n2,3\nk,4\n007,5\n7,6\n")
	for _, answers := range [][]string{{"cat", "Cat", "dog", "DOG", "fox", ""}, {"cat;dog", "dog", "Dog;fox"}} {
		var lines []string
		for range 80 {
			id, person := []string{"0", "1", "2", "k", "007", "7"}[random.IntN(6)], []string{"ann", "Ann", "bo", "12", ""}[random.IntN(5)]
			lines = append(lines, id+","+person+","+answers[random.IntN(len(answers))])
		}
		printed := func() string {
			random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			table := load(t, data, Options{Votes: file(t, "v.csv", "id,annotator,label\n"+strings.Join(lines, "\n"))})
			b := table.Ballots
			return fmt.Sprint(table.Schema.Labels, b.Annotators, b.Row, b.Annotator, b.Count, *b.Ticks)
		}
		for first, k := printed(), 0; k < 5; k++ {
			wantEqual(t, "shuffled", printed(), first)
		}
	}
}

func TestSecondThoughtsShareOneVote(t *testing.T) {
	path := file(t, "v.csv", "id,annotator,label\n1,ann,cat\n1,ann,dog\n1,ann,cat\n1,ann,cat\n1,bo,dog\n")
	table := load(t, path, Options{})
	wantRows(t, "votes", table.Ballots.Counts(1), rows{{.75, 1.25}})
	wantNote(t, table.Notices, "read 2 ballots")
	wantRows(t, "as tags", load(t, path, Options{TagSeparator: ";"}).Ballots.Counts(1), rows{{1, 2}})

	var many strings.Builder
	for i := range 50 {
		fmt.Fprintf(&many, "%d,ann,cat\n", i)
	}
	table = load(t, file(t, "v.csv", "id,annotator,label\n0,ann,dog\n"+many.String()), Options{})
	wantEqual(t, "one among many", table.Ballots.Counts(50).Row(0), "[0.5 0.5]")
}

func TestAVisitorIsKnownByName(t *testing.T) {
	path := file(t, "v.csv", "user_name,user_id,item,label\nann,1,7,no\nbo,2,7,no\n"+strings.Repeat("visitor,,7,yes\n", 14))
	wantRows(t, "votes", load(t, path, Options{Votes: path}).Ballots.Counts(1), rows{{2, 1}})
	wantNote(t, load(t, path, Options{AnnotatorID: "user_id"}).Notices, "14 ballots counted as a different person's each")
}

// wideTable returns three columns of answers, each of which depends on its row's true class, of so many.
func wideTable(classes int, answer func(truth, source int, random *rand.Rand) int) string {
	random := rand.New(rand.NewPCG(3, 4))
	text := "a,b,c\n"
	for range 200 {
		truth := random.IntN(classes)
		text += fmt.Sprintf("%d,%d,%d\n", answer(truth, 0, random), answer(truth, 1, random), answer(truth, 2, random))
	}
	return text
}

func TestMinusOneIsNoAnswerUnlessPeopleAgreeOnIt(t *testing.T) {
	rules := wideTable(2, func(truth, source int, random *rand.Rand) int {
		return map[bool]int{true: truth, false: -1}[truth == source%2 && random.IntN(5) > 0]
	})
	absent := wideTable(2, func(truth, _ int, random *rand.Rand) int { return []int{truth, truth, -1}[random.IntN(3)] })
	for _, content := range []string{rules, absent} {
		path := file(t, "a.csv", content)
		for _, opts := range []Options{{AnnotatorColumns: "*"}, {Votes: path}} {
			table := load(t, path, opts)
			wantEqual(t, "rows, labels and ballots", []any{table.Rows(), table.Schema.Labels, table.Ballots.Len()}, []any{200, "[0 1]", 600 - strings.Count(content, "-1")})
		}
		_, err := Load(t.Context(), path, Options{Labels: "*"})
		wantTry(t, err, "annotator-columns", "last:3")
	}
	matrix := file(t, "L.npy", npyBytes("False", "3, 2", 0, -1, -1, -1, 0, 1))
	wantEqual(t, "an array", ballots(t, load(t, file(t, "a.csv", items), Options{Votes: matrix})), "[0:x0:0 2:x0:0 2:x1:1]")

	sentiment := wideTable(3, func(truth, _ int, _ *rand.Rand) int { return truth - 1 })
	path := file(t, "a.csv", sentiment)
	_, err := Load(t.Context(), path, Options{AnnotatorColumns: "*"})
	wantAmbiguous(t, err, "no-answer", "-1", "no-answer", "none")
	wantEqual(t, "as a class", load(t, path, Options{AnnotatorColumns: "*", NoAnswer: "none"}).Schema.Labels, "[-1 0 1]")
	wantEqual(t, "as none", load(t, path, Options{AnnotatorColumns: "*", NoAnswer: "-1"}).Schema.Labels, "[0 1]")
	wantEqual(t, "beside gaps", load(t, file(t, "a.csv", sentiment+"1,,1\n"), Options{AnnotatorColumns: "*"}).Schema.Labels, "[-1 0 1]")
	wantEqual(t, "a long table", load(t, file(t, "v.csv", "id,worker,label\n1,a,-1\n1,b,2\n2,a,0\n"), Options{}).Schema.Labels, "[0 2]")
	wantRows(t, "another word", load(t, file(t, "a.csv", "x,y\n1,a\n2,Skip\n3,b\n"), Options{Labels: "y", NoAnswer: "skip"}).Labels, rows{{1, 0}, {nan, nan}, {0, 1}})
}

func wantAmbiguous(tb testing.TB, err error, name, value, otherName, otherValue string) {
	tb.Helper()
	if !errors.Is(err, ErrAmbiguous) {
		tb.Fatalf("got %v, want an ambiguous table", err)
	}
	wantTry(tb, err, name, value)
	wantTry(tb, err, otherName, otherValue)
}

func TestRatingsAreNotTakenForCounts(t *testing.T) {
	for _, lowest := range []int{0, 1} {
		path := file(t, "a.csv", wideTable(4, func(truth, _ int, random *rand.Rand) int { return lowest + truth + random.IntN(2) }))
		_, err := Load(t.Context(), path, Options{Labels: "*"})
		wantAmbiguous(t, err, "annotator-columns", "last:3", "labels-are", "votes")
		wantEqual(t, "counts", load(t, path, Options{Labels: "*", Counts: true}).Schema.Labels, "[a b c]")
		wantEqual(t, "ratings", len(load(t, path, Options{AnnotatorColumns: "*"}).Schema.Labels), 5)
	}
	counts := wideTable(3, func(truth, label int, random *rand.Rand) int {
		return map[bool]int{true: 3}[truth == label] + random.IntN(2)
	})
	wantEqual(t, "counts whose sums vary", load(t, file(t, "a.csv", counts), Options{Labels: "*"}).Schema.Labels, "[a b c]")
}

func TestListsOfAnswersAreNotTakenForTags(t *testing.T) {
	path := file(t, "a.csv", "x,said\n"+strings.Repeat("1,\"['cat', 'cat', 'dog']\"\n2,['dog']\n", 5))
	_, err := Load(t.Context(), path, Options{Labels: "said"})
	wantAmbiguous(t, err, "annotator-columns", "said", "tag-separator", ",")
	wantEqual(t, "answers", load(t, path, Options{AnnotatorColumns: "said"}).Ballots.Counts(10).Row(0), "[2 1]")
	wantEqual(t, "tags", load(t, path, Options{Labels: "said", TagSeparator: ","}).Labels.Row(0), "[1 1]")

	path = file(t, "a.jsonl", `{"stars": [4, null, 5], "by": ["ann", "bo", "cy"]}`+"\n"+`{"stars": [4, 4, 3], "by": ["bo", "cy", "ann"]}`)
	wantEqual(t, "people beside them", ballots(t, load(t, path, Options{Labels: "stars", AnnotatorID: "by"})), "[0:ann:4 0:cy:5 1:ann:3 1:bo:4 1:cy:4]")
	_, err = Load(t.Context(), file(t, "a.jsonl", `{"a.responses": [1, 2], "a.responses.users": ["ann"]}`), Options{})
	testkit.WantError(t, err, "fewer people")
}
