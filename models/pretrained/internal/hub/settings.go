package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// defaultTimeout is the Python client's wait for an answer, and for more of a download.
const defaultTimeout = 10 * time.Second

// FromEnvironment returns a client that is set up by the variables which the hub's Python client reads.
func FromEnvironment() (*Client, error) {
	home, err := homeFolder()
	cache := cmp.Or(pathVariable("HF_HUB_CACHE"), pathVariable("HUGGINGFACE_HUB_CACHE"))
	if cache == "" {
		if err != nil {
			return nil, fmt.Errorf("no folder for the hub's cache (%w); set HF_HOME", err)
		}
		cache = filepath.Join(home, "hub")
	}
	return &Client{
		Endpoint:     strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		Cache:        cache,
		Token:        token(home),
		Offline:      isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
		LookupWait:   secondsVariable("HF_HUB_ETAG_TIMEOUT"),
		DownloadWait: secondsVariable("HF_HUB_DOWNLOAD_TIMEOUT"),
		RetryWait:    firstPause,
	}, nil
}

func homeFolder() (string, error) {
	if home := pathVariable("HF_HOME"); home != "" {
		return home, nil
	}
	if cache := pathVariable("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "huggingface"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(user, ".cache", "huggingface"), nil
}

// token returns the user's token from the environment, or else the one that `hf auth login` stored.
func token(home string) string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	if token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")); token != "" {
		return strings.TrimSpace(token)
	}
	path := pathVariable("HF_TOKEN_PATH")
	if path == "" && home != "" {
		path = filepath.Join(home, "token")
	}
	stored, _ := os.ReadFile(path) // Most users have none, and public models need none.
	return strings.TrimSpace(string(stored))
}

// pathVariable reads a path, in which a leading ~ stands for the user's home, and $NAME for a variable that is set.
func pathVariable(name string) string {
	path := os.Expand(os.Getenv(name), func(inner string) string { return cmp.Or(os.Getenv(inner), "$"+inner) })
	if path == "~" || strings.HasPrefix(path, "~/") {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, path[1:])
		}
	}
	return path
}

func secondsVariable(name string) time.Duration {
	seconds, err := strconv.ParseInt(os.Getenv(name), 10, 32)
	if err != nil || seconds <= 0 {
		return defaultTimeout
	}
	return time.Duration(seconds) * time.Second
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}
