package runtime

import (
	"os"
	"path/filepath"
)

// offeredVariable lists, as PATH does, libraries that are already on the machine. The Python package names those
// that pip has installed. Unlike [Options.Library] they bind nothing: one is taken only if it suits the provider.
const offeredVariable = "CLIP2LE_ORT_OFFERED"

// offered returns the first of those libraries that has the provider, or "".
func offered(provider Provider) string {
	for _, path := range filepath.SplitList(os.Getenv(offeredVariable)) {
		if isFile(path) && (provider != CUDA || hasCUDA(path)) {
			return path
		}
	}
	return ""
}

// hasCUDA looks for the CUDA provider where ONNX Runtime does: beside the library.
func hasCUDA(library string) bool {
	folder := filepath.Dir(library)
	return isFile(filepath.Join(folder, "libonnxruntime_providers_cuda.so")) || isFile(filepath.Join(folder, "onnxruntime_providers_cuda.dll"))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// pipCUDA installs the GPU build with the NVIDIA libraries that it needs.
const pipCUDA = "`pip install \"onnxruntime-gpu[cuda,cudnn]\"`"

// howToGetCUDA is the remedy for a missing GPU build.
func howToGetCUDA() string {
	const own = "run `clip2le runtime install --cuda`"
	if offered(CPU) == "" {
		return own
	}
	return own + ", or " + pipCUDA
}
