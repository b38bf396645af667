package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// These two stay apart under every common kind of colour blindness. The style sheet has the same hues.
var (
	blue   = color.NRGBA{0, 114, 178, 255}
	orange = color.NRGBA{213, 94, 0, 255}
	grey   = color.NRGBA{120, 130, 140, 255}
)

// figure is a plot, as an image inside the page.
type figure struct {
	Source  template.URL
	Caption string
}

func newPlot(x, y string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = x, y, true
	p.Legend.Padding = 3
	p.BackgroundColor = nil // the page's own shows through, light or dark
	sans := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
	for _, f := range []*font.Font{&p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &p.Legend.TextStyle.Font} {
		*f = sans
	}
	return p
}

func render(p *plot.Plot, height vg.Length, caption string) (figure, error) {
	canvas, err := p.WriterTo(13*vg.Centimeter, height, "svg")
	if err != nil {
		return figure{}, err
	}
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return figure{}, err
	}
	return figure{template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), caption}, nil
}
