package main

import (
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// recordFormats is for the help of the flags that name a list.
const recordFormats = ".csv, .tsv or .jsonl"

// suspectRecords lists all rows, worst first. Where rows have tags, it says which to add and which to remove.
func suspectRecords(table *dataset.Table, suspects []enhance.Suspect) dataset.Records {
	names, row := table.Schema.Labels, func(k int) int { return suspects[k].Row }
	columns := []dataset.RecordColumn{
		dataset.IntColumn("row", row),
		dataset.FloatColumn("score", func(k int) float64 { return suspects[k].Score }),
		dataset.LabelsColumn("labels", names, func(k int) []int { return suspects[k].Labels }),
	}
	columns = append(withID(columns, table, row),
		dataset.LabelsColumn("given", names, func(k int) []int { return suspects[k].Given }),
		dataset.LabelsColumn("suggested", names, func(k int) []int { return suspects[k].Suggested }),
		dataset.FloatColumn("chance_wrong", func(k int) float64 { return suspects[k].ChanceWrong }),
		dataset.IntColumn("flagged", func(k int) int { return zeroOrOne(suspects[k].Flagged) }))
	if table.HasTags() {
		columns = append(columns,
			dataset.LabelsColumn("add", names, func(k int) []int { return report.ToAdd(suspects[k]) }),
			dataset.LabelsColumn("remove", names, func(k int) []int { return report.ToRemove(suspects[k]) }))
	}
	return dataset.Records{Count: len(suspects), Columns: columns}
}

// annotatorRecords has columns on verified rows and on machines only where there are any.
func annotatorRecords(made *enhanced) dataset.Records {
	people := made.annotators()
	columns := []dataset.RecordColumn{
		dataset.TextColumn("annotator", func(k int) string { return people[k].Name }),
		dataset.IntColumn("ballots", func(k int) int { return people[k].Ballots }),
		dataset.FloatColumn("agreement", func(k int) float64 { return people[k].Agreement }),
		dataset.FloatColumn("reliability", func(k int) float64 { return people[k].Reliability }),
		dataset.TextColumn("leans_to", func(k int) string {
			if people[k].LeansTo < 0 {
				return ""
			}
			return made.table.Schema.Labels[people[k].LeansTo]
		}),
		dataset.FloatColumn("accuracy", func(k int) float64 { return people[k].Accuracy }),
	}
	if made.verified != nil {
		columns = append(columns,
			dataset.IntColumn("verified_ballots", func(k int) int { return people[k].Verified }),
			dataset.FloatColumn("verified_accuracy", func(k int) float64 { return float64(people[k].VerifiedRight) / float64(people[k].Verified) }))
	}
	if made.machines != nil {
		columns = append(columns, dataset.IntColumn("machine", func(k int) int { return zeroOrOne(people[k].Machine) }))
	}
	return dataset.Records{Count: len(people), Columns: columns}
}

func prevalenceRecords(table *dataset.Table, p *enhance.Prevalence) dataset.Records {
	return dataset.Records{Count: len(p.Shares), Columns: []dataset.RecordColumn{
		dataset.TextColumn("label", func(j int) string { return table.Schema.Labels[j] }),
		dataset.FloatColumn("share", func(j int) float64 { return p.Shares[j].Share }),
		dataset.FloatColumn("low", func(j int) float64 { return p.Shares[j].Low }),
		dataset.FloatColumn("high", func(j int) float64 { return p.Shares[j].High }),
	}}
}

func questionRecords(table *dataset.Table, questions []enhance.Question) dataset.Records {
	row := func(k int) int { return questions[k].Row }
	columns := []dataset.RecordColumn{
		dataset.IntColumn("row", row),
		dataset.FloatColumn("gain", func(k int) float64 { return questions[k].Gain }),
		dataset.IntColumn("ballots", func(k int) int { return questions[k].Ballots }),
	}
	return dataset.Records{Count: len(questions), Columns: withID(columns, table, row)}
}

// withID appends the id of each record's row, if the table has ids.
func withID(columns []dataset.RecordColumn, table *dataset.Table, row func(k int) int) []dataset.RecordColumn {
	if table.IDs == nil {
		return columns
	}
	return append(columns, dataset.TextColumn("id", func(k int) string { return table.IDs[row(k)] }))
}

func zeroOrOne(set bool) int {
	if set {
		return 1
	}
	return 0
}
