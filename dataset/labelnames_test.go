package dataset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
)

// loadNamed reads a table of texts beside a file of labels' names.
func loadNamed(t *testing.T, data, names string, opts dataset.Options) (*dataset.Table, error) {
	t.Helper()
	folder := t.TempDir()
	opts.Text, opts.LabelNames = "text", filepath.Join(folder, "names.csv")
	for name, content := range map[string]string{"data.csv": data, "names.csv": names} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dataset.Load(t.Context(), filepath.Join(folder, "data.csv"), opts)
}

func TestLabelNamesAddLabelsAndDescriptions(t *testing.T) {
	const names = "Label;Description\nrefund;money back\n\nCard arrival;\nbilling;about  invoices\n"
	for name, c := range map[string]struct {
		data   string
		opts   dataset.Options
		labels string
		cells  string
	}{
		"no column of labels": {"text\nhi\nho\n", dataset.Options{}, "[billing Card arrival refund]", "[NaN NaN NaN NaN NaN NaN]"},
		"an empty column":     {"text,y\nhi,\nho,\n", dataset.Options{Labels: "y"}, "[billing Card arrival refund]", "[NaN NaN NaN NaN NaN NaN]"},
		"one class":           {"text,y\nhi,card_arrival\nho,\n", dataset.Options{Labels: "y"}, "[billing card_arrival refund]", "[0 1 0 NaN NaN NaN]"},
		"votes":               {"text,a,b\nhi,REFUND,REFUND\nho,,billing\n", dataset.Options{AnnotatorColumns: "a,b"}, "[billing Card arrival REFUND]", "[0 0 1 1 0 0]"},
	} {
		table, err := loadNamed(t, c.data, names, c.opts)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if fmt.Sprint(table.Schema.Labels) != c.labels || fmt.Sprint(table.Labels.Data) != c.cells {
			t.Errorf("%s: got %v with %v", name, table.Schema.Labels, table.Labels.Data)
		}
		if !slices.Equal(table.Descriptions, []string{"about invoices", "", "money back"}) {
			t.Errorf("%s: the descriptions are %q", name, table.Descriptions)
		}
		if table.Ballots != nil && !slices.Equal(table.Ballots.Labels(2).Data, table.Labels.Data) {
			t.Errorf("%s: the ballots give %v", name, table.Ballots.Labels(2).Data)
		}
	}
}

func TestLabelNamesFollowColumnsOfTheUsersOwnOrder(t *testing.T) {
	table, err := loadNamed(t, "text,sad,happy\nhi,1,0\nho,0,1\n", "label\nangry\nhappy\nsad\n", dataset.Options{Labels: "sad,happy"})
	if err != nil || fmt.Sprint(table.Schema.Labels, table.Labels.Data) != "[sad happy angry] [1 0 0 0 1 0]" {
		t.Errorf("got %v, %v", table, err)
	}
}

func TestFaultyLabelNamesAreRefused(t *testing.T) {
	for names, want := range map[string]string{
		"refund\nbilling\n":                     `a column "label"`,
		"label\nrefund\nRefund\n":               "listed twice",
		"label,description\nrefund,\n,a bill\n": "no name",
		"label\nrefund\n":                       "at least two",
	} {
		if _, err := loadNamed(t, "text\nhi\nho\n", names, dataset.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", names, err, want)
		}
	}
}
