package learn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/matrix"
)

// bands returns 90 rows of one feature, whose class is the band of values in which it lies.
func bands() *dataset.Table {
	features, classes := matrix.NewDense(90, 1), matrix.NewDense(90, 3)
	for i := range features.Rows {
		features.Row(i)[0] = float32(100*(i/30) + i%30)
		classes.Row(i)[i/30] = 1
	}
	return &dataset.Table{Features: features, Labels: classes}
}

func ExampleEvaluate() {
	// Give half of the rows a false candidate, and see whether the true classes are still learned.
	protocol := learn.Protocol{Folds: 3, FalseCandidates: &learn.FalseCandidates{Share: 0.5}}
	cfg := learn.Config{Task: learn.Partial, Options: clip2le.Options{NoRecode: true}}
	result, err := learn.Evaluate(context.Background(), bands(), cfg, protocol)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Method, result.Split, result.Metrics[learn.Accuracy] > 0.9)
	// Output: ensemble 3 folds true
}

func ExampleFit() {
	ctx, table := context.Background(), bands()
	model, err := learn.Fit(ctx, table, learn.Config{Task: learn.Classify, Options: clip2le.Options{NoRecode: true}})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	probabilities, err := model.Predict(ctx, matrix.FromRows([][]float32{{115}}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", probabilities.Row(0))
	// Output: [0 1 0]
}
