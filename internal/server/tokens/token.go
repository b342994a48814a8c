// Package tokens says who may ask the ID server, and for what.
package tokens

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// The codes of a token that is not known, and of one that lacks what it takes.
const (
	CodeUnauthorized service.Code = httpstore.CodeUnauthorized
	CodeForbidden    service.Code = "forbidden"
)

// Rights is a set of things that a token may do.
type Rights uint8

// The rights.
const (
	Draw   Rights = 1 << iota // IDs, ranges and a series' numbers
	Status                    // the status page and the metrics
	Remote                    // the calls of allocator/remote

	AnyRight = Draw | Status | Remote
)

var rightNames = map[Rights]string{Draw: "draw", Status: "status", Remote: "remote"}

// A Token is what the holder of one secret may do. It never changes.
type Token struct {
	// Name is for the log and the metrics.
	Name string
	// MaxRange is the most numbers that one request may draw.
	MaxRange int64
	rights   Rights
	patterns []pattern
}

func unlimited(name string) *Token {
	return &Token{Name: name, MaxRange: reserve.MaxRange, rights: AnyRight, patterns: []pattern{parsePattern("*")}}
}

// Covers reports whether the token may know of a sequence or series. The row of
// a series' period goes by the series' name.
func (t *Token) Covers(name string) bool {
	if sequence.IsReserved(name) {
		if name, _ = series.SplitRowName(name); name == "" {
			return t.CoversAll()
		}
	}
	name = sequence.FoldName(name)
	return slices.ContainsFunc(t.patterns, func(p pattern) bool { return p.matches(name) })
}

// CoversAll reports whether the token has the pattern "*".
func (t *Token) CoversAll() bool { return slices.ContainsFunc(t.patterns, pattern.matchesAll) }

// CheckRight refuses a token that has none of rights.
func (t *Token) CheckRight(rights Rights) error {
	if t.rights&rights != 0 {
		return nil
	}
	return t.forbid("lacks the right %s: add that to its rights", rightNames[rights])
}

// CheckName refuses a name outside the token's patterns, in the same words whether it exists or not.
func (t *Token) CheckName(name string) error {
	if t.Covers(name) {
		return nil
	}
	return t.forbid("is not for %s: check the name, or add it to the token's sequences", idtext.Quote(name))
}

// CheckCount refuses more numbers than MaxRange. A count that no token may draw
// is left for the service to refuse, since a higher max_range would not help.
func (t *Token) CheckCount(count int64) error {
	if count <= t.MaxRange || t.MaxRange == reserve.MaxRange {
		return nil
	}
	return t.forbid("may draw %d numbers at once, not %d: ask for fewer, or raise its max_range", t.MaxRange, count)
}

func (t *Token) forbid(format string, args ...any) error {
	return service.Failure{Code: CodeForbidden, Message: fmt.Sprintf("the token %q ", t.Name) + fmt.Sprintf(format, args...)}
}

// A pattern is the folded text between its stars.
type pattern []string

func parsePattern(text string) pattern { return strings.Split(sequence.FoldName(text), "*") }

func (p pattern) matchesAll() bool { return len(p) == 2 && p[0] == "" && p[1] == "" }

func (p pattern) matches(name string) bool {
	if len(p) == 1 {
		return name == p[0]
	}
	rest, ok := strings.CutPrefix(name, p[0])
	for i := 1; ok && i < len(p)-1; i++ {
		_, rest, ok = strings.Cut(rest, p[i])
	}
	return ok && strings.HasSuffix(rest, p[len(p)-1])
}

// A Digest stands for a secret. Looking one up takes a time that tells nothing of any secret.
type Digest [sha256.Size]byte

// DigestOf returns the SHA-256 of secret.
func DigestOf(secret string) Digest { return sha256.Sum256([]byte(secret)) }

// A List holds a server's tokens. It never changes.
type List struct {
	byDigest map[Digest]*Token
	anyone   *Token
}

// Open returns the list of a server that wants no token.
func Open() *List { return &List{anyone: unlimited("anonymous")} }

// Single returns a list of one token, which may do everything.
func Single(secret string) *List {
	return &List{byDigest: map[Digest]*Token{DigestOf(secret): unlimited("default")}}
}

// IsOpen reports whether the list is that of [Open].
func (l *List) IsOpen() bool { return l.anyone != nil }

// Find returns nil for a secret that is not in the list.
func (l *List) Find(digest Digest) *Token {
	if l.anyone != nil {
		return l.anyone
	}
	return l.byDigest[digest]
}
