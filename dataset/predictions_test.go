package dataset

import (
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestPredictionsMatchByNameAndID(t *testing.T) {
	all := rows{{.5, .25, .25}, {0, 1, 0}, {.75, 0, .25}, {.25, .25, .5}}
	for name, content := range map[string]string{
		"shuffled.csv": "fox,id,Cat,dog,note\n.5,d,.25,.25,x\n0,b,0,1,\n.25,a,.5,.25,\n.25,c,.75,0,\n",
		"in-order.csv": "cat;dog;fox\n0,5;0,25;0,25\n0;1;0\n0,75;0;0,25\n0,25;0,25;0,5\n",
		"frame.csv":    "id,0,1,2\na,.5,.25,.25\nb,0,1,0\nc,.75,0,.25\nd,.25,.25,.5\n",
		"lists.csv":    "id,p\na,\"[0.5,0.25,0.25]\"\nb,\"[0,1,0]\"\nc,\"[0.75,0,0.25]\"\nd,\"[0.25,0.25,0.5]\"\n",
		"bare.csv":     ".5,.25,.25\n0,1,0\n.75,0,.25\n.25,.25,.5\n",
		"array.npy":    npyBytes("False", "4, 3", .5, .25, .25, 0, 1, 0, .75, 0, .25, .25, .25, .5),
	} {
		p, err := LoadPredictions(t.Context(), file(t, name, content), classTable(t))
		must(t, err)
		wantRows(t, name, p.Values, all)
	}
}

func TestRowsMayLackPredictions(t *testing.T) {
	p, err := LoadPredictions(t.Context(), file(t, "p.csv", "id,cat,dog,fox\na,1,-2,3\nd,,,\nc,0,0,4\n"), classTable(t))
	must(t, err)
	wantRows(t, "predictions", p.Values, rows{{1, -2, 3}, {nan, nan, nan}, {0, 0, 4}, {nan, nan, nan}})
	wantEqual(t, "note", p.Notices[0].Text, "found no prediction for 2 of the 4 rows")
}

func TestPredictionErrorsNameTheCause(t *testing.T) {
	for content, part := range map[string]string{
		"id,cat,dog\na,.5,.5\n":                            `lacks 1 label column: "fox"`,
		"cat,dog,fox\n1,0,0\n0,1,0\n":                      "2 rows of predictions, and the data has 4",
		"cat,dog,fox\n1,0,0\n0,1,0\n1,0,0\n1,0,0\n1,0,0\n": "5 rows of predictions",
		"id,cat,dog,fox\na,.5,NaN,.5\n":                    `column "dog": "NaN" is NaN or empty`,
		"id,cat,dog,fox\na,.5,inf,.5\n":                    "is infinite",
		"id,cat,dog,fox\nz,1,0,0\n":                        `"z" is the id of 0 rows`,
		"id,cat,dog,fox\na,1,0,0\na,1,0,0\n":               "already given",
		"id,cat,dog,fox\na,,,\n":                           "holds no prediction",
		"item_id,cat,dog,fox\na,1,0,0\n":                   `needs a column "id"`,
		".5,.5\n.5,.5\n.5,.5\n.5,.5\n":                     "2 columns without a label's name, and the data has 3 labels",
	} {
		_, err := LoadPredictions(t.Context(), file(t, "p.csv", content), classTable(t))
		testkit.WantError(t, err, part)
	}
}
