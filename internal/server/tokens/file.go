package tokens

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/reread"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// No error in this file quotes the file's text, since a slip can put a secret anywhere in it.

const (
	maxListFile     = 4 << 20
	maxSingleFile   = 64 << 10
	defaultMaxRange = 1_000_000
	// maxFields stops a misindented file early: the library compares each key of a mapping with every other.
	maxFields = 32

	fieldNames = "name, token or token_sha256, sequences, max_range and rights"
)

// ErrMalformed marks a file that could be read, but holds no tokens or wrong ones.
var ErrMalformed = errors.New("cannot use the tokens")

// Load reads a file for [Parse].
func Load(path string) (*reread.Value[List], error) { return load(path, maxListFile, Parse) }

// LoadSingle reads a file for [ParseSingle].
func LoadSingle(path string) (*reread.Value[List], error) {
	return load(path, maxSingleFile, ParseSingle)
}

func load(path string, limit int64, parse func(string) (*List, error)) (*reread.Value[List], error) {
	return reread.Load(func(files [][]byte) (list *List, err error) {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), files[0])
		if err == nil {
			list, err = parse(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%w in %s: %w", ErrMalformed, path, err)
		}
		return list, nil
	}, limit, path)
}

// ParseSingle is [Single] for a secret as a user saved it. It refuses an empty
// one, which is what a secret that failed to mount looks like.
func ParseSingle(text string) (*List, error) {
	secret, err := parseSecret(text)
	if err != nil {
		return nil, err
	}
	return Single(secret), nil
}

func parseSecret(text string) (string, error) {
	secret := strings.TrimSpace(text)
	if secret == "" {
		return "", errors.New("the token is empty: give one such as `openssl rand -hex 32` prints")
	}
	return secret, httpstore.ValidateToken(secret)
}

// Parse reads a YAML list of tokens. Entries may share a name, as the old and the new secret of one team do.
func Parse(text string) (*List, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty: list the tokens, or write [] for none")
	case err != nil:
		return nil, notYAML(err)
	case document.Content[0].Kind != yaml.SequenceNode:
		return nil, errors.New("the file is no list: start each token with `- name:`, or give a bare token with --token-file")
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("the file goes on after the list: remove the --- between its parts")
	}
	list := &List{byDigest: map[Digest]*Token{}}
	for _, node := range document.Content[0].Content {
		e, err := parseEntry(node)
		if err != nil {
			return nil, err
		}
		if list.byDigest[e.digests[0]] != nil {
			return nil, errorAt(node, errors.New("an earlier entry has the same token: give each its own"))
		}
		list.byDigest[e.digests[0]] = &e.Token
	}
	return list, nil
}

var lineOfError = regexp.MustCompile(`line \d+: `)

func notYAML(err error) error {
	return fmt.Errorf(`%sthis is not valid YAML: indent with spaces, give each field once, and put quotes around a value such as "*"`,
		lineOfError.FindString(err.Error()))
}

func errorAt(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }

type entry struct {
	Token
	digests []Digest
}

func parseEntry(node *yaml.Node) (*entry, error) {
	if node.Kind != yaml.MappingNode || len(node.Content) > 2*maxFields {
		return nil, errorAt(node, errors.New("a token has the fields "+fieldNames))
	}
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return nil, notYAML(err)
	}
	e := &entry{Token: Token{MaxRange: defaultMaxRange, rights: Draw}}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		if err := e.set(strings.ReplaceAll(strings.ToLower(key), "-", "_"), &value); err != nil {
			return nil, errorAt(&value, err)
		}
	}
	switch {
	case e.Name == "":
		return nil, errorAt(node, errors.New("the token has no name: give it one, for the log and the metrics"))
	case len(e.digests) != 1:
		return nil, errorAt(node, errors.New("give either token or token_sha256"))
	case len(e.patterns) == 0:
		return nil, errorAt(node, errors.New(`the token has no sequences: list some, as in [checkout/*], or ["*"] for all`))
	}
	return e, nil
}

func (e *entry) set(field string, value *yaml.Node) error {
	switch field {
	case "name":
		if value.Decode(&e.Name) != nil || sequence.ValidateName(e.Name) != nil {
			return errors.New("give the name as one line of 1 to 128 characters")
		}
	case "token":
		var text string
		if value.Decode(&text) != nil {
			return errors.New("give one token; for a second, add an entry with the same name")
		}
		secret, err := parseSecret(text)
		e.digests = append(e.digests, DigestOf(secret))
		return err
	case "token_sha256":
		return e.setDigest(value)
	case "sequences":
		return eachWord(field, value, e.addPattern)
	case "rights":
		e.rights = 0
		return eachWord(field, value, e.addRight)
	case "max_range":
		var n float64
		if value.Decode(&n) != nil || n != math.Trunc(n) || n < 1 || n > reserve.MaxRange {
			return fmt.Errorf("give max_range as a whole number from 1 to %d, without commas or quotes", int64(reserve.MaxRange))
		}
		e.MaxRange = int64(n)
	default:
		return errors.New("unknown field: a token has " + fieldNames)
	}
	return nil
}

func (e *entry) setDigest(value *yaml.Node) error {
	var text string
	_ = value.Decode(&text) // what is no text stays empty, and is refused below
	digest, err := hex.DecodeString(strings.TrimRight(text, " -"))
	switch {
	case err != nil || len(digest) != len(Digest{}):
		return errors.New("give token_sha256 as the 64 hex digits that `printf %s \"$TOKEN\" | sha256sum` prints")
	case Digest(digest) == DigestOf(""):
		return errors.New("this is the SHA-256 of an empty token, which would let anyone in: hash the token again")
	}
	e.digests = append(e.digests, Digest(digest))
	return nil
}

func (e *entry) addPattern(text string) error {
	if sequence.ValidateName(text) != nil {
		return errors.New("give each of the sequences as a name of 1 to 128 characters, in which * stands for any text")
	}
	e.patterns = append(e.patterns, parsePattern(text))
	return nil
}

func (e *entry) addRight(text string) error {
	for right, name := range rightNames {
		if strings.EqualFold(text, name) {
			e.rights |= right
			return nil
		}
	}
	return errors.New("unknown right: there are draw, status and remote")
}

// eachWord takes a list, or one value without brackets.
func eachWord(field string, value *yaml.Node, add func(string) error) error {
	var words []string
	var word string
	if value.Decode(&word) == nil && word != "" && !strings.Contains(word, ",") {
		words = []string{word}
	} else if value.Decode(&words) != nil || len(words) == 0 {
		return fmt.Errorf("give %s as a list of one or more, as in [a, b]", field)
	}
	for _, word := range words {
		if err := add(word); err != nil {
			return err
		}
	}
	return nil
}
