package main

import (
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// suspectRecords lists all rows, worst first. Where rows have tags, it says which to add and which to remove.
func suspectRecords(table *dataset.Table, suspects []enhance.Suspect) records {
	labels := func(of func(enhance.Suspect) []int) func(int) any {
		return func(k int) any { return labelNames(table, of(suspects[k])) }
	}
	columns := []column{
		{"row", func(k int) any { return suspects[k].Row }},
		{"score", func(k int) any { return suspects[k].Score }},
		{"labels", labels(func(s enhance.Suspect) []int { return s.Labels })},
	}
	if table.IDs != nil {
		columns = append(columns, column{"id", func(k int) any { return table.IDs[suspects[k].Row] }})
	}
	columns = append(columns,
		column{"given", labels(func(s enhance.Suspect) []int { return s.Given })},
		column{"suggested", labels(func(s enhance.Suspect) []int { return s.Suggested })},
		column{"chance_wrong", func(k int) any { return suspects[k].ChanceWrong }},
		column{"flagged", func(k int) any { return zeroOrOne(suspects[k].Flagged) }})
	if table.HasTags() {
		columns = append(columns, column{"add", labels(report.ToAdd)}, column{"remove", labels(report.ToRemove)})
	}
	return records{len(suspects), columns}
}

// annotatorRecords has columns on verified rows and on machines only where there are any.
func annotatorRecords(made *enhanced) records {
	table, people := made.table, made.annotators()
	columns := []column{
		{"annotator", func(k int) any { return people[k].Name }},
		{"ballots", func(k int) any { return people[k].Ballots }},
		{"agreement", func(k int) any { return people[k].Agreement }},
		{"reliability", func(k int) any { return people[k].Reliability }},
		{"leans_to", func(k int) any {
			if people[k].LeansTo < 0 {
				return ""
			}
			return table.Schema.Labels[people[k].LeansTo]
		}},
		{"accuracy", func(k int) any { return people[k].Accuracy }},
	}
	if made.verified != nil {
		columns = append(columns,
			column{"verified_ballots", func(k int) any { return people[k].Verified }},
			column{"verified_accuracy", func(k int) any { return float64(people[k].VerifiedRight) / float64(people[k].Verified) }})
	}
	if made.machines != nil {
		columns = append(columns, column{"machine", func(k int) any { return zeroOrOne(people[k].Machine) }})
	}
	return records{len(people), columns}
}

func prevalenceRecords(table *dataset.Table, p *enhance.Prevalence) records {
	return records{len(p.Shares), []column{
		{"label", func(j int) any { return table.Schema.Labels[j] }},
		{"share", func(j int) any { return p.Shares[j].Share }},
		{"low", func(j int) any { return p.Shares[j].Low }},
		{"high", func(j int) any { return p.Shares[j].High }},
	}}
}

func questionRecords(table *dataset.Table, questions []enhance.Question) records {
	columns := []column{
		{"row", func(k int) any { return questions[k].Row }},
		{"gain", func(k int) any { return questions[k].Gain }},
		{"ballots", func(k int) any { return questions[k].Ballots }},
	}
	if table.IDs != nil {
		columns = append(columns, column{"id", func(k int) any { return table.IDs[questions[k].Row] }})
	}
	return records{len(questions), columns}
}

func labelNames(table *dataset.Table, labels []int) []string {
	names := make([]string, len(labels))
	for k, j := range labels {
		names[k] = table.Schema.Labels[j]
	}
	return names
}

func zeroOrOne(set bool) int {
	if set {
		return 1
	}
	return 0
}
