package report

import (
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/train"
)

const (
	curveHeight = 6.5 * vg.Centimeter
	curvePoints = 500
	peakBins    = 30
)

func addLine(p *plot.Plot, name string, c color.Color, points plotter.XYs) (*plotter.Line, error) {
	line, err := plotter.NewLine(points)
	if err != nil {
		return nil, err
	}
	line.Color, line.Width = c, vg.Points(1.5)
	p.Add(line)
	if name != "" {
		p.Legend.Add(name+"\u00a0", line)
	}
	return line, nil
}

// topDegrees returns the largest degree of each sampled row that has one.
func (v *view) topDegrees(d *matrix.Dense) []float64 {
	var tops []float64
	for _, i := range v.sample {
		if top := float64(slices.Max(d.Row(i))); !math.IsNaN(top) {
			tops = append(tops, top)
		}
	}
	return tops
}

func (v *view) sharpness(context.Context) (section, error) {
	series := [][]float64{v.topDegrees(v.Result.Distribution)}
	if v.Table.Truth != nil {
		series = append(series, v.topDegrees(v.Table.Truth))
	}
	flat := 1 / float64(v.Table.Labels.Cols)
	step := max(slices.Max(slices.Concat(series...))-flat, flat/10) / peakBins
	p := newPlot("a row's largest share", "share of rows")
	for k, tops := range series {
		points := make(plotter.XYs, peakBins+1)
		for bin := range points {
			points[bin].X = flat + step*float64(bin)
		}
		for _, top := range tops {
			points[min(max(int((top-flat)/step), 0), peakBins-1)].Y += 1 / float64(len(tops))
		}
		line, err := addLine(p, []string{"soft labels", "truth"}[k], []color.Color{blue, orange}[k], points)
		if err != nil {
			return section{}, err
		}
		line.StepStyle = plotter.PostStep
	}
	p.Y.Max *= 1.3 // room for the legend
	f, err := render(p, curveHeight, fmt.Sprintf("How large the top share of a soft label is. Equal shares would give %.3g, at the left end.", flat))
	return section{Title: "Sharpness", Figures: []figure{f}, Paragraphs: []string{
		"Given labels say which label leads in a row, but little about how far. Here that was " + v.Sharpness + ".",
	}}, err
}

func (v *view) training(context.Context) (section, error) {
	r := v.Result.Recoding
	if r == nil || len(r.History) == 0 {
		return section{}, nil
	}
	curve := func(value func(train.Epoch) float64) (points plotter.XYs) {
		for k := 0; k < len(r.History); k += 1 + len(r.History)/curvePoints {
			points = append(points, plotter.XY{X: float64(k + 1), Y: value(r.History[k])})
		}
		return points
	}
	loss, transport := newPlot("epoch", "loss above its floor"), newPlot("epoch", "transport cost")
	loss.Y.Min, transport.Y.Min = 0, 0
	_, err := addLine(loss, "training rows", blue, curve(func(e train.Epoch) float64 { return e.Loss }))
	if err == nil && r.History[0].HeldBackLoss != 0 {
		_, err = addLine(loss, "held-back rows", orange, curve(func(e train.Epoch) float64 { return e.HeldBackLoss }))
	}
	if kept := float64(r.BestEpoch + 1); err == nil {
		_, err = addLine(loss, "", grey, plotter.XYs{{X: kept}, {X: kept, Y: 0.7 * loss.Y.Max}})
	}
	if err == nil {
		_, err = addLine(transport, "", blue, curve(func(e train.Epoch) float64 { return e.Transport }))
	}
	s := section{Title: "Training", Figures: make([]figure, 2)}
	if err == nil {
		s.Figures[0], err = render(loss, curveHeight, fmt.Sprintf("The contrastive loss. The grey line marks epoch %d, whose weights were kept.", r.BestEpoch+1))
	}
	if err == nil {
		s.Figures[1], err = render(transport, curveHeight, "The optimal transport term before its weight: how far the codes are from flat.")
	}
	return s, err
}
