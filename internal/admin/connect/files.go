package connect

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idalloc/idalloc/internal/store/bounded"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

const maxSecretFile = 64 << 10

// ReadSecret returns a file's text without the line end and byte order mark
// that editors add. The file may have up to 64 KiB.
func ReadSecret(path string) (string, error) {
	data, err := bounded.ReadFile(path, maxSecretFile)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return strings.TrimRight(string(text), "\r\n"), err
}

// UsePasswordFile has each new connection read its password from path, so that
// a rotated one is picked up.
func (t Target) UsePasswordFile(path string) error {
	read := func(_ context.Context, config *mysql.Config) (err error) {
		if config.Passwd, err = ReadSecret(path); err != nil {
			return fmt.Errorf("cannot read the password file: %w", err)
		}
		return nil
	}
	if err := read(context.Background(), t.MySQL); err != nil {
		return err
	}
	return t.MySQL.Apply(mysql.BeforeConnect(read))
}

// UseCA requires TLS, with a certificate signed by one in the PEM file at path.
func (t Target) UseCA(path string) error { return mysqlstore.UseCA(t.MySQL, path) }
