# The Python tools that clip2le is checked against live in VENV. The command itself needs no Python.
VENV ?= .venv
PYTHON ?= python3
GOLANGCI := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# One set of build flags, so that every target here shares Go's build cache.
export GOFLAGS += -trimpath
export ORT_DISABLE_TELEMETRY := 1
export INTEROP_PYTHON := $(abspath $(VENV))/bin/python

.PHONY: build demo test test-interop test-python test-race test-ports test-cuda bench results lint venv dist wheel

build:
	go build -o bin/clip2le ./cmd/clip2le

demo: build
	bin/clip2le demo

test: build
	bin/clip2le runtime install
	go test ./...

# Only the packages that have such tests, since each of the others would be linked for nothing.
INTEROP_PACKAGES = $(sort $(dir $(shell grep -rl --include '*_test.go' --exclude-dir .venv '^func TestInterop' .)))

test-interop: build venv node_modules
	bin/clip2le runtime install
	go test -tags interop -count 1 -run '^TestInterop' $(INTEROP_PACKAGES)

test-python: build venv
	$(VENV)/bin/pytest -q

# The race detector, on the thread pool and on its users' tests of several threads.
RACE_PACKAGES := ./internal/kernel ./internal/nn ./internal/ridge ./train ./enhance

test-race:
	go test -race ./internal/parallel ./internal/knn ./internal/scale
	go test -race -run 'Thread|BitForBit|Repeatable' $(RACE_PACKAGES)

# Without cgo: the command compiles for macOS and Windows, and the NEON kernels pass under qemu-user.
# The two binaries are thrown away, so they skip optimisation and debug data.
THROWAWAY := -gcflags 'all=-N -l -dwarf=false' -ldflags '-s -w' -o /dev/null

test-ports:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build $(THROWAWAY) ./cmd/clip2le
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build $(THROWAWAY) ./cmd/clip2le
	CGO_ENABLED=0 GOARCH=arm64 go test -short -exec qemu-aarch64 ./internal/kernel ./internal/parallel

# Needs an NVIDIA GPU, so CI does not run it. DEVICE is the GPU's number.
DEVICE ?= 0

test-cuda: build
	@nvidia-smi -L || { echo 'make test-cuda needs an NVIDIA GPU and its driver, and nvidia-smi finds none' >&2; exit 1; }
	test -n "$$CLIP2LE_ORT_LIBRARY" || bin/clip2le runtime install --cuda
	go test -tags cuda -count 1 -timeout 0 -v ./e2e/cuda -device $(DEVICE)

bench: build venv
	bin/clip2le runtime install
	go test -tags bench -count 1 -timeout 0 -v -run '$(RUN)' ./bench

# DATA holds the 13 sets in its folder le, the vote sets in votes, and the downstream sets anywhere below it.
DATA ?= ../shared/data

results: build venv
	DATA='$(DATA)' bench/results.sh

lint: venv node_modules bin/golangci-lint
	! gofmt -l $$(git ls-files '*.go') | grep .
	go vet -tags interop,bench,cuda ./...
	bin/golangci-lint run
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy $$(git ls-files '*.py' | grep -v testdata/)
	npx eslint
	npx tsc

venv: $(VENV)/installed

$(VENV)/installed: requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q uv
	$(VENV)/bin/uv pip install -q --python $(VENV)/bin/python -r requirements-dev.txt
	touch $@

# The tools that check the review page.
node_modules: package-lock.json
	npm ci --silent
	touch $@

bin/golangci-lint:
	GOBIN=$(CURDIR)/bin go install $(GOLANGCI)

# An archive for this platform. The binary calls ONNX Runtime through cgo, so each platform builds its own.
ARCHIVE = clip2le-$(shell go env GOOS)-$(shell go env GOARCH)

dist:
	rm -rf dist/$(ARCHIVE)
	go build -ldflags '-s -w' -o dist/$(ARCHIVE)/ ./cmd/clip2le
	go run ./internal/licences ./cmd/clip2le >dist/$(ARCHIVE)/THIRD-PARTY-LICENSES.txt
	git ls-files README.md CHANGELOG.md LICENSE docs examples '*example*_test.go' | tar -cf - -T - | tar -C dist/$(ARCHIVE) -xf -
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)

# The Python package for this platform, with the command inside. python/hatch_build.py builds and tags it.
wheel:
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .
	@ls dist/*.whl
