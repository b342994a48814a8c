package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/idalloc/idalloc/internal/store/bounded"
)

const (
	format = 1
	// maxFileSize holds the names of a million sequences.
	maxFileSize = 256 << 20
)

// ErrNothingSaved is what a first start finds.
var ErrNothingSaved = errors.New("nothing has been saved yet")

// The owner is checked because a copy of a lease is not a lease.
type owner struct {
	Host     string `json:"host"`
	Slot     string `json:"slot"`
	Database string `json:"database"`
}

type envelope struct {
	Format   int             `json:"format"`
	Owner    owner           `json:"owner"`
	Checksum uint32          `json:"crc32"`
	Content  json.RawMessage `json:"content"`
}

func load[T Lease | sequenceList](path string, want owner) (content T, err error) {
	text, err := bounded.ReadFile(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return content, fmt.Errorf("%w in %s", ErrNothingSaved, filepath.Dir(path))
	} else if err != nil {
		return content, err
	}
	var file envelope
	switch {
	case json.Unmarshal(text, &file) != nil || len(file.Content) == 0 || file.Checksum != crc32.ChecksumIEEE(file.Content):
		return content, fmt.Errorf("%s is damaged", path)
	case file.Format != format:
		return content, fmt.Errorf("%s was saved by a later release", path)
	case file.Owner.Host != want.Host:
		return content, fmt.Errorf("%s was saved by another host, %s", path, file.Owner.Host)
	case file.Owner.Slot != want.Slot:
		return content, fmt.Errorf("%s is a copy from another directory, %s", path, filepath.Dir(file.Owner.Slot))
	case file.Owner.Database != want.Database:
		return content, fmt.Errorf("%s was saved for another database, %s", path, file.Owner.Database)
	}
	return content, json.Unmarshal(file.Content, &content)
}

func save[T Lease | sequenceList](path string, by owner, content T) error {
	text, err := json.Marshal(content)
	if err == nil {
		text, err = json.Marshal(envelope{Format: format, Owner: by, Checksum: crc32.ChecksumIEEE(text), Content: text})
	}
	if err == nil {
		err = replaceDurably(path, append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write to the state directory: %w", err)
	}
	return nil
}

// replaceDurably leaves the old content or the new, whatever fails. The
// directory is flushed too, or a power cut could bring an old ceiling back.
func replaceDurably(path string, text []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	// Windows cannot flush a directory.
	if err := os.Rename(file.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
