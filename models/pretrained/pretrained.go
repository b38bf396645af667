// Package pretrained turns text and images into vectors, with frozen encoders from
// the Hugging Face hub or from a folder, run by ONNX Runtime.
//
// A model's own ONNX file serves if it has one. Otherwise package transformer builds
// the graph from its safetensors. Vectors are kept by package vectorcache.
package pretrained

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/runtime"
)

// The kinds of encoder, which are also the kinds of a table's content columns.
const (
	Text  = "text"
	Image = "image"
)

// The models that serve when none is named.
const (
	DefaultText  = "sentence-transformers/all-MiniLM-L6-v2"
	DefaultImage = "facebook/dinov2-small"
)

var defaultModels = map[string]string{Text: DefaultText, Image: DefaultImage}

// multilingual is a text model for some fifty languages.
const multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

// The kinds of this package's notes and errors.
const (
	// BadModel is an encoder that cannot be found, read or run.
	BadModel notice.Kind = "bad-model"
	// ChangedModel is an encoder whose files are not those that a saved model was fitted with.
	ChangedModel notice.Kind = "changed-model"
	// EmptyCells counts the rows that have no text or no path.
	EmptyCells notice.Kind = "empty-cells"
	// LongTexts counts the texts that were read in windows.
	LongTexts notice.Kind = "long-texts"
	// TextsCut counts the texts that were not read to their end.
	TextsCut notice.Kind = "texts-cut"
	// UnknownWords says that the encoder's vocabulary lacks much of a column.
	UnknownWords notice.Kind = "unknown-words"
	// NotCached says that the vectors could not be kept for the next run.
	NotCached notice.Kind = "vectors-not-cached"
)

// Identity names an encoder exactly. A saved model stores it.
type Identity struct {
	// Kind is [Text] or [Image].
	Kind string `json:"kind"`
	// Repository and Commit are set for a model from the hub, and Folder for any other.
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Folder     string `json:"folder,omitempty"`
	// Weights is the file that was run, such as "model.safetensors".
	Weights string `json:"weights"`
	// Checksum is a SHA-256 over the weights and every file of settings that was read.
	Checksum string `json:"checksum"`
	// Recipe numbers the way in which values are read and pooled. It is 0 in models of format 2.
	Recipe int `json:"recipe,omitempty"`
	// Prompt, if any, comes before each text in place of the model's own.
	Prompt string `json:"prompt,omitempty"`
}

// String returns the name that [Open] takes for this very model.
func (id Identity) String() string {
	if id.Repository == "" {
		return id.Folder
	}
	return id.Repository + "@" + id.Commit
}

// Encoder is a loaded model. It is safe for concurrent use.
type Encoder struct {
	identity Identity
	reader   reader
	network  *network
	cache    *vectorcache.Cache
	// cacheErr is why there is no cache, unless the user wants none.
	cacheErr error
}

// Open loads an encoder of the given kind. Its name is a folder, or a repository with an optional
// "hf:" before it and "@REVISION" after it, or "" for the default. The caller closes the result.
func Open(ctx context.Context, kind, name string, rt runtime.Options) (*Encoder, error) {
	return OpenWithPrompt(ctx, kind, name, "", rt)
}

// OpenWithPrompt is [Open] for a model that wants some words before each text, such as e5's "query: ". Images have none.
func OpenWithPrompt(ctx context.Context, kind, name, prompt string, rt runtime.Options) (*Encoder, error) {
	want := Identity{Kind: kind, Recipe: wholeRecipe}
	if kind == Text {
		want.Prompt = prompt
	}
	name = cmp.Or(name, defaultModels[kind])
	files, err := newSource(name, rt.Offline)
	if err != nil {
		return nil, notice.Errorf(notice.BadOption, "%s model: %w", kind, err).Trying(kind+"-model", "")
	}
	return open(ctx, want, files, rt)
}

// Reopen loads the encoder that id names, and fails if its files have changed. What is cached needs no network.
func Reopen(ctx context.Context, id Identity, rt runtime.Options) (*Encoder, error) {
	return ReopenAt(ctx, id, "", rt)
}

// ReopenAt is [Reopen] for a model that now has another name, such as a folder that was moved. With "" it is Reopen.
func ReopenAt(ctx context.Context, id Identity, name string, rt runtime.Options) (*Encoder, error) {
	if name == "" && id.Repository == "" && !isFolder(id.Folder) {
		return nil, notice.Errorf(BadModel, "the %s model was in the folder %s, which is not there", id.Kind, id.Folder).Trying(id.Kind+"-model", "")
	}
	attempt := func(offline bool) (*Encoder, error) {
		files, err := newSource(cmp.Or(name, id.String()), offline)
		if err != nil {
			return nil, notice.Errorf(BadModel, "%s model: %w", id.Kind, err)
		}
		files.verified = id.Checksum != ""
		return open(ctx, id, files, rt)
	}
	encoder, err := attempt(true)
	if err == nil || rt.Offline || isFolder(cmp.Or(name, id.Folder)) {
		return encoder, err
	}
	return attempt(false)
}

// open loads a model. Any Weights and Checksum that want has are binding.
func open(ctx context.Context, want Identity, files *source, rt runtime.Options) (*Encoder, error) {
	if err := rt.Check(); err != nil {
		return nil, err
	}
	e, err := load(ctx, want, files, rt)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if _, typed := errors.AsType[*notice.Error](err); err == nil || typed {
		return e, err
	}
	if files.snapshot == nil || len(files.used) > 0 {
		return nil, notice.Errorf(BadModel, "%s: %w", files.name, err)
	}
	// Not one file came, so the name itself may be wrong, or meant for a folder.
	if !strings.Contains(files.snapshot.Repo(), "/") {
		err = fmt.Errorf("%w; most names start with their owner, as in %s", err, defaultModels[want.Kind])
	}
	return nil, notice.Errorf(BadModel, "the %s model %s is no folder here, and cannot be had from Hugging Face: %w", want.Kind, files.name, err)
}

func load(ctx context.Context, want Identity, files *source, rt runtime.Options) (*Encoder, error) {
	s, err := readSettings(ctx, want, files)
	if err != nil {
		return nil, err
	}
	b, weights, err := findBody(ctx, files, s, want.Weights)
	if err != nil {
		return nil, err
	}
	e := &Encoder{reader: s.reader}
	e.identity, err = files.identity(Identity{Kind: want.Kind, Weights: weights, Recipe: want.Recipe, Prompt: want.Prompt})
	if err == nil && want.Checksum != "" && want.Checksum != e.identity.Checksum {
		err = notice.Errorf(ChangedModel, "the files of %s are not those of the %s model that the fit used, %s; name that one, or fit again",
			files.name, want.Kind, want).Trying(want.Kind+"-model", "")
	}
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	if e.network, err = openNetwork(ctx, b, s, rt); err != nil {
		return nil, err
	}
	place, err := vectorcache.FromEnvironment()
	e.cacheErr = err
	e.cache = vectorcache.Open(place, cacheName(e.identity, rt.Provider), e.network.width())
	return e, nil
}

// Width returns the number of values in the model's own vector.
func (e *Encoder) Width() int { return e.network.widths[0] }

// Identity names the model.
func (e *Encoder) Identity() Identity { return e.identity }

// Close frees the model.
func (e *Encoder) Close() error { return e.network.close() }
