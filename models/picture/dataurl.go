package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// IsDataURL reports whether path is no path but an image itself, such as "data:image/png;base64,iVBOR...".
func IsDataURL(path string) bool { return strings.HasPrefix(path, "data:") }

// readDataURL goes by the content, whatever type the URL names.
func readDataURL(url string) ([]byte, error) {
	_, encoded, ok := strings.Cut(url, ";base64,")
	if !ok {
		return nil, errors.New("the data URL is not in base64")
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n "))
	if err != nil {
		return nil, fmt.Errorf("the data URL is damaged (%w)", err)
	}
	_, _, err = readHeader(bytes.NewReader(content))
	return content, err
}
