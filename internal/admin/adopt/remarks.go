package adopt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Remarks are sentences about sequences. Each is given once, with the sequences that it holds for.
type Remarks struct {
	texts []string
	names map[string][]string
}

// Add notes a sentence about a sequence.
func (r *Remarks) Add(name, text string) {
	if r.names == nil {
		r.names = map[string][]string{}
	}
	if r.names[text] == nil {
		r.texts = append(r.texts, text)
	}
	if name = strconv.Quote(name); !slices.Contains(r.names[text], name) {
		r.names[text] = append(r.names[text], name)
	}
}

// Lines returns the sentences in the order in which they first came.
func (r *Remarks) Lines() (lines []string) {
	for _, text := range r.texts {
		lines = append(lines, firstFew(r.names[text])+": "+text)
	}
	return lines
}

func firstFew(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
