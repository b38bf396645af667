package pretrained

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/clip2le/clip2le/runtime"
)

// The recipes: the ways in which a model's files and a value have been made into a vector. A saved
// model names its own, and keeps it. A change that gives any value another vector needs a new one.
const (
	// cutRecipe is that of format 2. It cuts a text at the model's length, takes an image's raw
	// pixels, gives no inner layers, and reads fewer of a model's settings.
	cutRecipe = 0
	// wholeRecipe is today's.
	wholeRecipe = 1
)

// cacheName tells recipes apart, and providers, since their last bits differ. A prompt is part of each text's key.
func cacheName(id Identity, provider runtime.Provider) string {
	const digits = 32
	number := id.Recipe + 1 // The cache counts from 1.
	return strings.Join([]string{id.Kind, id.Checksum[:digits], string(cmp.Or(provider, runtime.CPU)), fmt.Sprint(number)}, "-")
}
