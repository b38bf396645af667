package enhance_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
)

func ExampleCalibrate() {
	ctx, table := context.Background(), synth.Table(1, 200, 8, 5)
	in := enhance.Input{Features: table.Features, Labels: table.Labels}
	result, err := enhance.Posterior{}.Enhance(ctx, in)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sharpness:", result.Sharpness)

	rows := []int{3, 50, 99, 120, 177}
	calibrated, err := enhance.Calibrate(ctx, in, result, rows, table.Truth.Take(rows))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sharpness:", calibrated.Sharpness)
	// Output:
	// sharpness: inferred
	// sharpness: known
}
