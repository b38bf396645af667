package picture

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"golang.org/x/image/draw"
)

// Processor resizes, crops and normalises a picture for a model.
type Processor struct {
	// Size is the width and height of the result.
	Size image.Point
	// A picture is resized to exact, or else until its short side is shortSide. Size is then cut from its middle.
	exact     image.Point
	shortSide int
	filter    *draw.Kernel
	// A channel's value is its byte times gain, plus offset.
	gain, offset [channels]float32
}

// processorFile is a preprocessor_config.json.
type processorFile struct {
	Type      string    `json:"image_processor_type"`
	OlderType string    `json:"feature_extractor_type"`
	Resize    bool      `json:"do_resize"`
	Size      sizeSpec  `json:"size"`
	Filter    int       `json:"resample"`
	Crop      *bool     `json:"do_center_crop"` // If null, whether there is a CropSize.
	CropSize  sizeSpec  `json:"crop_size"`
	CropShare float64   `json:"crop_pct"`
	Rescale   bool      `json:"do_rescale"`
	Factor    float32   `json:"rescale_factor"`
	Normalise bool      `json:"do_normalize"`
	Mean      []float32 `json:"image_mean"`
	Deviation []float32 `json:"image_std"`
	SwapRB    bool      `json:"do_flip_channel_order"`
}

// sizeSpec is an object, or in older files one number.
type sizeSpec struct {
	Height, Width int
	ShortSide     int `json:"shortest_edge"`
	LongSide      int `json:"longest_edge"`
	number        int
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *sizeSpec) UnmarshalJSON(data []byte) error {
	type object sizeSpec
	*s = sizeSpec{}
	if json.Unmarshal(data, &s.number) == nil {
		return nil
	}
	return json.Unmarshal(data, (*object)(s))
}

func (s sizeSpec) point() image.Point {
	return image.Pt(cmp.Or(s.Width, s.ShortSide, s.number), cmp.Or(s.Height, s.ShortSide, s.number))
}

// filters holds Pillow's numbers.
var filters = map[int]*draw.Kernel{1: lanczos, 2: bilinear, 3: bicubic}

// keepProportions lists the processors for which one number is the short side, and not a square.
var keepProportions = []string{"Bit", "CLIP", "ChineseCLIP", "ConvNext", "MobileNet"}

// maxModelSide is above the input of any vision encoder.
const maxModelSide = 4096

// ParseProcessor reads a preprocessor_config.json. What it leaves out is as in ViT's processor.
func ParseProcessor(content []byte) (*Processor, error) {
	f := processorFile{
		Resize: true, Size: sizeSpec{number: 224}, Filter: 2, Rescale: true, Factor: 1.0 / 255,
		Normalise: true, Mean: []float32{0.5, 0.5, 0.5}, Deviation: []float32{0.5, 0.5, 0.5},
	}
	if err := json.Unmarshal(content, &f); err != nil {
		return nil, fmt.Errorf("not an image processor's file: %w", err)
	}
	p := &Processor{filter: filters[f.Filter]}
	if !f.Resize || f.SwapRB || f.Size.LongSide != 0 || p.filter == nil {
		return nil, errors.New("only processors that resize RGB images to one size, by a bilinear, bicubic or Lanczos filter, are supported")
	}
	if err := p.setSizes(f); err != nil {
		return nil, err
	}
	return p, p.setLevels(f)
}

func (p *Processor) setSizes(f processorFile) error {
	resized := f.Size.point()
	proportional := f.Size.ShortSide != 0 || f.Size.number != 0 && slices.ContainsFunc(keepProportions, func(name string) bool {
		return strings.HasPrefix(cmp.Or(f.Type, f.OlderType), name)
	})
	p.Size = resized
	const convNextSquare = 384 // From this size on, ConvNeXt's processor does not crop.
	switch {
	case f.CropSize != sizeSpec{} && (f.Crop == nil || *f.Crop):
		p.Size = f.CropSize.point()
	case f.CropShare > 0 && resized.X < convNextSquare:
		side := int(float64(resized.X) / f.CropShare)
		resized = image.Pt(side, side)
	case f.CropShare > 0:
		proportional = false
	}
	if min(p.Size.X, p.Size.Y) <= 0 || p.Size.X > resized.X || p.Size.Y > resized.Y || max(resized.X, resized.Y) > maxModelSide {
		return fmt.Errorf("cannot resize images to %v and crop them to %v", resized, p.Size)
	}
	if proportional {
		p.shortSide = resized.X
	} else {
		p.exact = resized
	}
	return nil
}

func (p *Processor) setLevels(f processorFile) error {
	if !f.Rescale {
		f.Factor = 1
	}
	if !f.Normalise {
		f.Mean, f.Deviation = []float32{0, 0, 0}, []float32{1, 1, 1}
	}
	if len(f.Mean) != channels || len(f.Deviation) != channels || slices.Contains(f.Deviation, 0) {
		return errors.New("image_mean and image_std must have three values each, and no deviation may be 0")
	}
	for c := range channels {
		p.gain[c], p.offset[c] = f.Factor/f.Deviation[c], -f.Mean[c]/f.Deviation[c]
	}
	return nil
}

// Values returns the number of values that [Processor.Pixels] writes.
func (p *Processor) Values() int { return channels * p.Size.X * p.Size.Y }

// Pixels writes a picture to dst as the planes of red, green and blue.
func (p *Processor) Pixels(dst []float32, picture *Picture) {
	size := p.exact
	if p.shortSide > 0 {
		size = picture.size
		size = size.Mul(p.shortSide).Div(min(size.X, size.Y))
	}
	corner := size.Sub(p.Size).Div(2)
	img := picture.resize(size, image.Rectangle{Min: corner, Max: corner.Add(p.Size)}, p.filter)
	pixels := p.Size.X * p.Size.Y
	for c := range channels {
		for i := range pixels {
			dst[c*pixels+i] = float32(img.Pix[4*i+c])*p.gain[c] + p.offset[c]
		}
	}
}

// CheckProcessor names a setting of a preprocessor_config.json that [ParseProcessor] accepts and cannot follow.
func CheckProcessor(content []byte) error {
	var settings map[string]any
	if err := json.Unmarshal(content, &settings); err != nil {
		return err
	}
	for _, name := range []string{"do_pad", "rescale_offset", "include_top", "do_color_quantize", "do_thumbnail", "do_align_long_axis"} {
		if settings[name] == true {
			return fmt.Errorf("its setting %s is not supported", name)
		}
	}
	return nil
}
