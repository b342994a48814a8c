package admin

import "github.com/idalloc/idalloc/internal/sequence"

// Shell quotes a word for a command that is printed to be pasted.
func Shell(word string) string { return sequence.ShellWord(word) }
