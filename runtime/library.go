package runtime

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/clip2le/clip2le/notice"
)

// oldest is the first ONNX Runtime with the C API that the binding asks for.
const oldest = "1.23"

// oldestIR is the newest version of the file format that it reads.
const oldestIR = 11

// Library is a copy of ONNX Runtime.
type Library struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// loaded is the process's library, once there is one.
var loaded struct {
	sync.Mutex
	Library
}

// load returns the process's library, which it first finds and loads if there is none.
func load(ctx context.Context, opts Options) (Library, error) {
	if err := checkBuild(); err != nil {
		return Library{}, err
	}
	loaded.Lock()
	current := loaded.Library
	loaded.Unlock()
	if current.Path != "" && opts.Library == "" {
		return current, nil
	}
	path, err := find(ctx, opts)
	if err != nil {
		return Library{}, err
	}

	loaded.Lock()
	defer loaded.Unlock()
	if loaded.Path == "" {
		version, err := initialise(path)
		if err != nil {
			return Library{}, loadError(path, platform, err)
		}
		loaded.Library = Library{Path: path, Version: version}
	}
	if opts.Library != "" && !sameFile(path, loaded.Path) {
		return Library{}, notice.Errorf(notice.BadOption, "cannot load %s: this process has loaded ONNX Runtime from %s; give every call the same library", path, loaded.Path)
	}
	return loaded.Library, nil
}

// find returns the absolute path of the library that opts asks for.
func find(ctx context.Context, opts Options) (string, error) {
	if opts.Library != "" {
		info, err := os.Stat(opts.Library)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", noLibrary("there is no ONNX Runtime library at %s; %s", opts.Library, otherLibrary)
		case err != nil:
			return "", noLibrary("cannot read the ONNX Runtime library: %w", err)
		case info.IsDir():
			return "", noLibrary("%s is a folder; name the ONNX Runtime library itself, such as %s", opts.Library, libraryName)
		}
		return filepath.Abs(opts.Library)
	}
	other := offered(opts.Provider)
	if other != "" && opts.Provider != CUDA {
		return filepath.Abs(other)
	}
	path, err := findCached(ctx, opts)
	if err != nil && other != "" { // A GPU build in the cache was asked for by name, so it goes first.
		return filepath.Abs(other)
	}
	return path, err
}

// findCached installs the CPU build if need be.
func findCached(ctx context.Context, opts Options) (string, error) {
	r, err := releaseFor(opts.Provider == CUDA)
	if err != nil {
		return "", err
	}
	dir, err := r.dir()
	if err != nil {
		return "", err
	}
	switch {
	case r.isIn(dir, hasHash):
		return filepath.Join(dir, libraryName), nil
	case r.cuda: // Hundreds of megabytes, and useless without a GPU, so never fetched unasked.
		return "", noCUDA("cannot use CUDA: ONNX Runtime's GPU build is %v; %s", r.fault(dir), howToGetCUDA())
	}
	library, err := r.install(ctx, InstallOptions{Offline: opts.Offline})
	return library.Path, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

const otherLibrary = "name another, or none for the one that `clip2le runtime install` fetches"

// loadError says what the binding's error means on a platform.
func loadError(path, platform string, err error) error {
	text := err.Error()
	cause := strings.TrimSpace(text[strings.LastIndex(text, ": ")+1:])
	switch {
	case strings.Contains(text, "ORT API base"):
		return noLibrary("the ONNX Runtime at %s is too old: clip2le needs %s or newer; %s", path, oldest, otherLibrary)
	case strings.Contains(text, "OrtGetApiBase"):
		return noLibrary("%s is a library, but not ONNX Runtime; %s", path, otherLibrary)
	case strings.HasPrefix(platform, "windows"): // Which does not say what it missed.
		return noLibrary("cannot load ONNX Runtime from %s (%s); it needs the latest Microsoft Visual C++ Redistributable, "+
			"which `winget install Microsoft.VCRedist.2015+.x64` installs (on Arm, .arm64)", path, cause)
	}
	return noLibrary("cannot load ONNX Runtime from %s (%s); name a build for this system", path, cause)
}

// cudaError says why CUDA did not start, and what to do.
func cudaError(opts Options, err error) error {
	cause := reason(err)
	remedy := "it needs an NVIDIA GPU with its driver, and " + cudaNeeds + " on the library path"
	if offered(CPU) != "" {
		remedy += ", which " + pipCUDA + " provides"
	}
	switch {
	case strings.Contains(cause, "not enabled in this build") || strings.Contains(cause, "onnxruntime_providers_shared") ||
		strings.Contains(cause, "onnxruntime_providers_cuda.so: cannot open"):
		cause = "the loaded ONNX Runtime is a CPU build"
		remedy = howToGetCUDA() + ", and ask for CUDA from a program's first model on"
	case strings.Contains(cause, "device ID") || strings.Contains(cause, "device ordinal"):
		remedy = "`nvidia-smi -L` lists the devices"
	case strings.Contains(cause, "no kernel image"):
		remedy = "the GPU build runs on " + cudaGPUs
	}
	return noCUDA("cannot use CUDA device %d: %s; %s", opts.Device, cause, remedy)
}

// noise matches the binding's prefixes, the library's status codes, and the
// C++ file and function that it puts before a message.
var noise = regexp.MustCompile(`^Error [a-zA-Z ]+: |\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(cc|h):\d+ [^()]*\((?:[^()]|\([^()]*\))*\)( const)?( \[with [^\]]*\])? `)

// reason returns the library's message on one line.
func reason(err error) string {
	return noise.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "")
}
