// Package release checks what a release promises to keep: its API, its flags,
// and the files that it has stored.
package release
