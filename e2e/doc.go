// Package e2e tests clip2le from outside. The tests that hold its figures on public data run under
// `make test`. Those of the ways to install it, and of other programs that use what it writes, run
// under `make test-interop`.
package e2e
