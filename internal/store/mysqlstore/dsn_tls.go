package mysqlstore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/bounded"
)

// maxPEMFile is many times a system's whole bundle of CAs.
const maxPEMFile = 4 << 20

// UseCA requires TLS, with a certificate signed by one in the PEM file at path.
func UseCA(config *mysql.Config, path string) error {
	pem, err := bounded.ReadFile(path, maxPEMFile)
	if err != nil {
		return fmt.Errorf("cannot read the CA file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\uFEFF"))) {
		return fmt.Errorf("%s holds no certificate: give a PEM file, which has a BEGIN CERTIFICATE line", path)
	}
	config.TLS, config.AllowFallbackToPlaintext = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, false
	return nil
}
