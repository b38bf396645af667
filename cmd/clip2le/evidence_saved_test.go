//go:build cgo

package main

import "testing"

func TestMachinesDoNotOutvoteAPersonInASavedModel(t *testing.T) {
	inStudyFolder(t)
	mustRunLine(t, "enhance votes.csv --machines llm_* --save model.onnx")
	putFile(t, "new.csv", "id,annotator,label\na,llm_0,yes\na,llm_1,yes\na,llm_2,yes\na,newcomer,no\nb,llm_0,yes\nb,llm_1,yes\nc,llm_0,no\n")
	mustRunLine(t, "apply model.onnx --votes new.csv -o soft.csv")
	for row, label := range []string{"no", "yes", "no"} {
		if csvNumber(t, "soft.csv", label, row) < 0.5 {
			t.Errorf("got %s", fileText(t, "soft.csv"))
		}
	}
}
