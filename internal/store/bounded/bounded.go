// Package bounded reads a file or stream whole, up to a limit. Without one, a
// wrong path such as /dev/zero would use up all memory.
package bounded

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ReadAll returns all that r holds, or an error as soon as that is more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %s", size(limit))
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

func size(bytes int64) string {
	switch {
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d B", bytes)
}
