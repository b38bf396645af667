package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/notice"
)

// newestFormat is the version that models are saved in. All earlier ones are read too.
const newestFormat = 3

// The metadata keys. Every value is JSON.
const (
	formatKey = "clip2le.format"
	infoKey   = "clip2le.info"
	// The name lists repeat the schema, for programs that only feed the graph.
	featureNamesKey = "clip2le.feature_names"
	labelNamesKey   = "clip2le.label_names"
	boundsKey       = "clip2le.bounds"
	// columnsKey marks the result of [Model.ByColumns], and describes its inputs.
	columnsKey = "clip2le.columns"
)

// Info is what a model's file says about the model.
type Info struct {
	// Format is the version of the file's layout. The functions that make a model set it.
	Format int `json:"format"`
	// Schema names the columns, and gives the category encoding.
	Schema dataset.Schema `json:"schema"`
	// Rows is the number of rows that the model was fitted on.
	Rows int `json:"rows"`
	// Settings records how it was fitted.
	Settings map[string]string `json:"settings,omitempty"`
	// Notes holds the remarks on the data and the fit, such as what was filled or left out.
	Notes []string `json:"notes,omitempty"`
	// Sharpness says what decided how peaked the distributions are.
	Sharpness string `json:"sharpness,omitempty"`
	// Head is nil unless the model carries an enhancement method's result.
	Head *HeadScore `json:"head,omitempty"`
	// LabelsAre is the enhance.LabelKind that was fitted, if the method has one. Under "votes", the input [Labels] may hold counts.
	LabelsAre string `json:"labels_are,omitempty"`
	// Machines names the annotators that were models or rules. The input [Labels] counts people's ballots.
	Machines []string `json:"machines,omitempty"`
	// Unlabelled says that the model was fitted to give what the features predict, where all a row's labels are NaN.
	Unlabelled bool `json:"unlabelled,omitempty"`
	// Encoders has an entry for each of Schema.Content.
	Encoders []Encoder `json:"encoders,omitempty"`
	// Bounds is nil if the graph does not limit its inputs. It is long, and so has a key of its own in the file.
	Bounds *Bounds `json:"-"`
}

// Encoder names the pretrained encoder of a text or image column. The column's vector
// follows the table's own columns, and earlier vectors, in the input [Features].
type Encoder struct {
	Column string `json:"column"`
	// Kind is [dataset.ContentText] or [dataset.ContentImage].
	Kind string `json:"kind"`
	// Width is the number of values in a vector.
	Width int `json:"width"`
	// InnerWidth counts the last of those, which are the means of a text model's inner layers.
	InnerWidth int `json:"inner_width,omitempty"`
	// Repository and Commit find the encoder on the Hugging Face hub. One that came from a Folder has neither.
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Folder     string `json:"folder,omitempty"`
	// Weights names the file that was run. Checksum covers it, and every file of settings that decides the vectors.
	Weights  string `json:"weights"`
	Checksum string `json:"checksum"`
	// Recipe numbers the way in which a value is read and pooled. Under 0, a text is cut at the
	// model's length, and an image's transparency is dropped.
	Recipe int `json:"recipe,omitempty"`
	// Prompt, if any, comes before each text in place of the model's own.
	Prompt string `json:"prompt,omitempty"`
	// MovedTo is set by [Model.WithEncoderAt], and is never saved.
	MovedTo string `json:"-"`
}

// OwnWidth returns the width of the model's own vector, with which the column's vector starts.
func (e Encoder) OwnWidth() int { return e.Width - e.InnerWidth }

// Bounds holds the limits that the graph puts on each of the table's own columns.
type Bounds struct {
	Low  []float32 `json:"low"`
	High []float32 `json:"high"`
}

// FeatureNames names the columns of the input [Features], such as "age", "colour=red" and "review[0]".
func (info Info) FeatureNames() []string {
	var names []string
	for _, c := range info.Schema.Features {
		if c.Offset != 0 { // A program that feeds the column as it stands then fails to find it.
			c.Name += " - " + strconv.FormatFloat(c.Offset, 'f', -1, 64)
		}
		names = append(names, dataset.Columns{c}.EncodedNames()...)
	}
	for _, e := range info.Encoders {
		for j := range e.Width {
			names = append(names, fmt.Sprintf("%s[%d]", e.Column, j))
		}
	}
	return names
}

// featureWidth returns the width of the input [Features].
func (info Info) featureWidth() int {
	width := len(info.Schema.Features.EncodedNames())
	for _, e := range info.Encoders {
		width += e.Width
	}
	return width
}

// HeadScore tells how far a model's distributions are from those of the method that it imitates.
type HeadScore struct {
	// Rows is the number of held-back rows behind the figures.
	Rows int `json:"rows"`
	// Chebyshev is the mean of each row's largest difference.
	Chebyshev float64 `json:"chebyshev"`
	// KL is the mean divergence of the model's rows from the method's.
	KL float64 `json:"kl"`
}

func writeInfo(g *onnxgraph.Graph, info Info) error {
	info.Format = newestFormat
	metadata := map[string]any{formatKey: info.Format, infoKey: info, featureNamesKey: info.FeatureNames(), labelNamesKey: info.Schema.Labels}
	if info.Bounds != nil {
		metadata[boundsKey] = info.Bounds
	}
	return writeMetadata(g, metadata)
}

func writeMetadata(g *onnxgraph.Graph, metadata map[string]any) error {
	for key, value := range metadata {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		g.SetMetadata(key, string(text))
	}
	return nil
}

func readInfo(file *onnxgraph.Model) (Info, error) {
	metadata := file.Metadata()
	text, ours := metadata[formatKey]
	version, err := strconv.Atoi(text)
	switch {
	case metadata[columnsKey] != "":
		return Info{}, badModel("this copy has an input for each column, which is for other programs; give the model that it was exported from")
	case !ours:
		return Info{}, badModel("an ONNX file with no clip2le metadata, so it is an exported text or image encoder, another program wrote it, or its end was cut off; it has %s", file.Signature())
	case err != nil || version < 1:
		return Info{}, badModel("the model's format version is %q, which no release of clip2le writes", text)
	case version > newestFormat:
		return Info{}, badModel("the model has format version %d, and this clip2le reads up to %d; use a newer clip2le", version, newestFormat)
	}
	var info Info
	err = json.Unmarshal([]byte(metadata[infoKey]), &info)
	if bounds, ok := metadata[boundsKey]; ok && err == nil {
		err = json.Unmarshal([]byte(bounds), &info.Bounds)
	}
	if err != nil || metadata[featureNamesKey] == "" || metadata[labelNamesKey] == "" || !info.consistent() {
		return Info{}, badModel("the model's metadata is damaged or was cut off")
	}
	return info, nil
}

// consistent reports whether the encoders and the bounds are those of the schema's columns.
func (info Info) consistent() bool {
	own := len(info.Schema.Features.EncodedNames())
	if info.Bounds != nil && (len(info.Bounds.Low) != own || len(info.Bounds.High) != own) {
		return false
	}
	return slices.EqualFunc(info.Encoders, info.Schema.Content, func(e Encoder, c dataset.ContentSpec) bool {
		return e.Column == c.Name && e.Kind == c.Kind && e.Width > 0
	})
}

func badModel(format string, args ...any) error {
	return notice.Errorf(notice.BadData, format, args...)
}
