// Package cuda compares each kind of graph on a GPU with the CPU, and times text encoding on both.
// Its tests run under `make test-cuda`, and fail where CUDA cannot start.
package cuda
