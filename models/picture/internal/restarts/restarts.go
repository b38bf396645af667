// Package restarts decodes the JPEG files whose restart markers image/jpeg miscounts.
//
// In a scan of one component, a restart interval counts blocks (ITU T.81, A.2.2). image/jpeg counts
// the frame's larger units, so it loses its place where luma has more blocks than chroma, as in most
// progressive photographs. In a grey image the two counts agree. So the luma is made a grey file
// of its own, and the library decodes that and the rest apart.
package restarts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"slices"
)

// The markers that matter here (T.81, table B.1).
const (
	baselineFrame    = 0xC0
	progressiveFrame = 0xC2
	huffmanTables    = 0xC4
	firstRestart     = 0xD0
	lastRestart      = 0xD7
	startOfImage     = 0xD8
	endOfImage       = 0xD9
	startOfScan      = 0xDA
	restartInterval  = 0xDD
)

// blockSide is in pixels.
const blockSide = 8

var errDamaged = errors.New("a scan is cut short or malformed")

// Decode is [jpeg.Decode], also for the files that it miscounts.
func Decode(content []byte) (image.Image, error) {
	segments := parse(content)
	f, ok := findFrame(segments)
	if !ok || !f.isMiscounted(segments) {
		return jpeg.Decode(bytes.NewReader(content))
	}
	grey, err := f.lumaAlone(segments)
	if err != nil {
		return nil, err
	}
	luma, err := jpeg.Decode(join(grey))
	if err != nil {
		return nil, err
	}
	rest, err := jpeg.Decode(join(slices.DeleteFunc(segments, f.isLumaScan)))
	if err != nil {
		return nil, err
	}
	colour, isColour := rest.(*image.YCbCr)
	plane, isGrey := luma.(*image.Gray)
	if !isColour || !isGrey {
		return nil, jpeg.UnsupportedError("restart markers in subsampled RGB")
	}
	colour.Y, colour.YStride = plane.Pix, plane.Stride
	return colour, nil
}

// segment is a marker with its parameters. A scan's coded data follows those.
type segment struct {
	marker        byte
	header, coded []byte
}

// parse returns the segments between the start and the end of the image, or nil if the file is not whole.
func parse(content []byte) (segments []segment) {
	for at := nextMarker(content, 2); at+2 <= len(content); {
		s := segment{marker: content[at+1]}
		if s.marker == endOfImage {
			return segments
		}
		if at+4 > len(content) {
			return nil
		}
		end := at + 2 + int(binary.BigEndian.Uint16(content[at+2:]))
		if end < at+4 || end > len(content) {
			return nil
		}
		s.header = content[at+4 : end]
		at = nextMarker(content, end)
		if s.marker == startOfScan {
			s.coded = content[end:at]
		}
		segments = append(segments, s)
	}
	return nil
}

// nextMarker skips coded data, in which 0xFF is followed by 0, a restart marker or more padding.
func nextMarker(content []byte, at int) int {
	for ; at+1 < len(content); at++ {
		if next := content[at+1]; content[at] == 0xFF && next != 0 && next != 0xFF && !isRestart(next) {
			return at
		}
	}
	return len(content)
}

func isRestart(marker byte) bool { return firstRestart <= marker && marker <= lastRestart }

func join(segments []segment) *bytes.Reader {
	file := []byte{0xFF, startOfImage}
	for _, s := range segments {
		file = append(file, 0xFF, s.marker)
		file = binary.BigEndian.AppendUint16(file, uint16(2+len(s.header)))
		file = append(append(file, s.header...), s.coded...)
	}
	return bytes.NewReader(append(file, 0xFF, endOfImage))
}

// interval returns the number of units between restart markers that s sets, or 0 for none.
func (s segment) interval() int {
	if s.marker != restartInterval || len(s.header) != 2 {
		return 0
	}
	return int(binary.BigEndian.Uint16(s.header))
}

// frame is the header of a colour image. Its first component is the luma.
type frame struct {
	header      []byte
	size        image.Point
	progressive bool
	luma        byte
	// sampling holds the blocks that each component has in a unit, across and down.
	sampling map[byte]image.Point
}

// A frame's header has the precision, the height, the width and the count of components, and then three bytes for each.
const frameFields, componentFields = 6, 3

func isFrame(s segment) bool { return baselineFrame <= s.marker && s.marker <= progressiveFrame }

func findFrame(segments []segment) (f frame, ok bool) {
	const components = 3
	i := slices.IndexFunc(segments, isFrame)
	if i < 0 || len(segments[i].header) != frameFields+components*componentFields {
		return frame{}, false
	}
	header := segments[i].header
	f = frame{header: header, progressive: segments[i].marker == progressiveFrame, luma: header[frameFields], sampling: map[byte]image.Point{}}
	f.size = image.Pt(int(binary.BigEndian.Uint16(header[3:])), int(binary.BigEndian.Uint16(header[1:])))
	for component := range slices.Chunk(header[frameFields:], componentFields) {
		f.sampling[component[0]] = image.Pt(int(component[1]>>4), int(component[1]&15))
	}
	return f, true
}

// isLumaScan reports whether s is a scan of the luma alone.
func (f frame) isLumaScan(s segment) bool {
	return s.marker == startOfScan && len(s.header) > 1 && s.header[0] == 1 && s.header[1] == f.luma
}

func (f frame) isMiscounted(segments []segment) bool {
	unit := f.sampling[f.luma]
	hasRestarts := slices.ContainsFunc(segments, func(s segment) bool { return s.interval() > 0 })
	return unit.X*unit.Y > 1 && hasRestarts && slices.ContainsFunc(segments, f.isLumaScan)
}

// lumaAlone returns the segments of a grey image.
func (f frame) lumaAlone(segments []segment) (grey []segment, err error) {
	const oneBlock = 0x11
	state := decoderState{frame: f}
	for _, s := range segments {
		switch {
		case isFrame(s):
			quantisation := f.header[frameFields+2]
			s.header = slices.Concat(f.header[:frameFields-1], []byte{1, f.luma, oneBlock, quantisation})
			grey = append(grey, s)
		case s.marker != startOfScan || f.isLumaScan(s):
			state.note(s)
			grey = append(grey, s)
		default:
			own, err := state.lumaOf(s)
			if err != nil {
				return nil, err
			}
			grey = append(grey, own...)
		}
	}
	return grey, nil
}
