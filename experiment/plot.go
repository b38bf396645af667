package experiment

import (
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PlotFormats returns the formats that [Diagnosis.Plot] writes.
func PlotFormats() []string { return []string{"svg", "png", "pdf"} }

// Plot draws the energy at each step, in a panel for each optimiser.
func (d *Diagnosis) Plot(w io.Writer, format string) error {
	var panels []*plot.Plot
	for fits := range slices.Chunk(d.Fits, len(sourceNames)) {
		panel, err := d.panel(fits, len(panels) == 0)
		if err != nil {
			return err
		}
		panels = append(panels, panel)
	}
	const width, height, pad = 12 * vg.Centimeter, 9 * vg.Centimeter, 4 * vg.Millimeter
	tiles := draw.Tiles{Cols: min(len(panels), 2), Rows: (len(panels) + 1) / 2, PadX: pad, PadY: pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	canvas, err := draw.NewFormattedCanvas(vg.Length(tiles.Cols)*width, vg.Length(tiles.Rows)*height, format)
	if err != nil {
		return err
	}
	for k, panel := range panels {
		panel.Draw(tiles.At(draw.New(canvas), k%tiles.Cols, k/tiles.Cols))
	}
	_, err = canvas.WriteTo(w)
	return err
}

// panel draws features in blue and labels in orange, dashed before recoding and solid after it.
func (d *Diagnosis) panel(fits []EnergyFit, legend bool) (*plot.Plot, error) {
	colours := []color.Color{color.RGBA{0, 114, 178, 255}, color.RGBA{213, 94, 0, 255}}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = fits[0].Optimiser, "step", "energy (target: "+d.Target+")"
	p.Y.Min, p.Legend.Top = 0, true
	for k, fit := range fits {
		if fit.Curve == nil {
			continue
		}
		points := make(plotter.XYs, len(fit.Curve))
		for i, point := range fit.Curve {
			points[i] = plotter.XY{X: float64(point.Step), Y: point.Energy}
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = colours[k%2], vg.Points(1.5)
		if k < 2 {
			line.Dashes = []vg.Length{vg.Points(4), vg.Points(3)}
		}
		p.Add(line)
		if legend {
			p.Legend.Add(fit.Source, line)
		}
	}
	if legend {
		p.Y.Max *= 1.4 // room for it above the curves
	}
	return p, nil
}
