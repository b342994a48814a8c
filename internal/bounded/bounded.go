// Package bounded reads a file or stream whole, up to a limit. Without one, a
// wrong path such as /dev/zero would use up all memory.
package bounded

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
)

// ReadAll returns all that r holds, or an error as soon as that is more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return data, err
}

// ReadFile is [os.ReadFile] for a file of at most limit bytes. Its errors name the path.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file, limit)
	if _, named := errors.AsType[*os.PathError](err); err != nil && !named {
		return nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}
