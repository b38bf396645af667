// Package e2e tests clip2le from outside: the ways to install it, and other
// programs that use what it writes. Its tests run under `make test-interop`.
package e2e
