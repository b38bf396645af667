//go:build cgo && linux && amd64

package runtime

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestAnOfferedLibraryServesOnlyAProviderThatItHas(t *testing.T) {
	calls := client(t, isolate(t), "pip", "exit 1")
	plain, named := saved(t, nil), saved(t, nil)
	t.Setenv(offeredVariable, filepath.Join(t.TempDir(), "lost")+":"+plain)
	wantFound := func(opts Options, want string) {
		t.Helper()
		if got, err := find(t.Context(), opts); got != want {
			t.Errorf("%+v finds %q (%v), want %q", opts, got, err, want)
		}
	}
	wantFound(Options{}, plain)
	wantFound(Options{Library: named}, named)
	_, err := find(t.Context(), Options{Provider: CUDA})
	testkit.WantError(t, err, "runtime install --cuda", "onnxruntime-gpu")

	testkit.Must(0, os.WriteFile(filepath.Join(filepath.Dir(plain), "libonnxruntime_providers_cuda.so"), nil, 0o600))
	wantFound(Options{Provider: CUDA}, plain)
	if len(calls()) > 0 {
		t.Errorf("pip was called: %q", calls())
	}
}
