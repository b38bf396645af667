package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/testkit"
)

const quickReview = "review songs.csv --labels last:6 --id song --no-recode "

func TestReviewRefusesToKeepDecisionsInTheWrongPlace(t *testing.T) {
	inSongFolder(t)
	putFile(t, "notes.csv", "what,when\nlunch,12\n")
	data := fileText(t, "songs.csv")
	for flags, want := range map[string]string{
		"":                                  "add --verified",
		"--verified songs.csv":              "also an input",
		"--verified -":                      "ordinary file",
		"--verified checked.npy":            ".csv",
		"--verified absent/checked.csv":     "cannot write",
		"--verified notes.csv":              "notes.csv",
		"--verified checked.csv --port -80": "--port",
	} {
		if o := runLine(t, quickReview+"--no-browser "+flags); o.status == 0 || o.stdout != "" || !strings.Contains(o.stderr, want) {
			t.Errorf("%q: got %+v, want %q", flags, o, want)
		}
	}
	if left := testkit.Must(filepath.Glob("*")); len(left) != 3 || fileText(t, "songs.csv") != data {
		t.Errorf("the data changed, or the folder holds %v", left)
	}
}

// standInBrowser makes the system's opener write the address that it gets to a file.
func standInBrowser(t *testing.T) (opened string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is for xdg-open")
	}
	folder := t.TempDir()
	opened = filepath.Join(folder, "opened")
	if err := os.WriteFile(filepath.Join(folder, "xdg-open"), []byte("#!/bin/sh\nprintf %s \"$1\" >'"+opened+"'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	return opened
}

func TestReviewPrintsItsAddressOpensItAndEndsWellAtCtrlC(t *testing.T) {
	inSongFolder(t)
	opened := standInBrowser(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- newApp(strings.Fields(quickReview+"--verified checked.csv"), stdout, io.Discard).run(ctx)
	}()
	address := strings.TrimSpace(testkit.Must(bufio.NewReader(printed).ReadString('\n')))
	answer := func(response *http.Response, err error) string {
		defer testkit.Must(response, err).Body.Close()
		return string(testkit.Must(io.ReadAll(response.Body)))
	}

	var invitation []byte
	for deadline := time.Now().Add(time.Minute); len(invitation) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		invitation, _ = os.ReadFile(opened)
	}
	if page := answer(http.Get(string(invitation))); !strings.HasPrefix(address, "http://127.0.0.1:") || !strings.Contains(page, "most doubtful first") {
		t.Errorf("printed %q, opened %q, and got %.200s", address, invitation, page)
	}

	answer(http.Post(address+"decide", "application/json", strings.NewReader(`{"row":0,"labels":[1,4]}`)))
	downloaded := strings.Split(answer(http.Get(address+"download/cleaned.csv")), "\n")
	interrupt()
	if got := <-status; got != 0 {
		t.Errorf("exit status %d", got)
	}
	mustRunLine(t, "enhance songs.csv --labels last:6 --id song --no-recode --verified checked.csv --cleaned cleaned.csv")
	if written := strings.Split(fileText(t, "cleaned.csv"), "\n"); len(downloaded) != len(written) || downloaded[1] != written[1] || !strings.Contains(written[1], "sad;tender") {
		t.Errorf("downloaded %q, and enhance wrote %q", downloaded[:2], written[:2])
	}
}
