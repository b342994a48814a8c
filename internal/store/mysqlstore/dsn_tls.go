package mysqlstore

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/store/bounded"
)

// maxPEMFile is many times a system's whole bundle of CAs.
const maxPEMFile = 4 << 20

// A tlsMode is one of the values of the mysql client's --ssl-mode, from the least safe up.
type tlsMode int

const (
	tlsDisabled       tlsMode = iota
	tlsPreferred              // encrypts if the server can
	tlsRequired               // encrypts, and accepts any certificate
	tlsVerifyCA               // a trusted CA has signed the certificate
	tlsVerifyIdentity         // and it has the host's name
)

// tlsModes has each client's words, folded. True and false are the driver's.
var tlsModes = map[string]tlsMode{
	"disabled": tlsDisabled, "disable": tlsDisabled, "none": tlsDisabled, "false": tlsDisabled, "0": tlsDisabled,
	"preferred": tlsPreferred, "prefer": tlsPreferred,
	"required": tlsRequired, "require": tlsRequired, "skipverify": tlsRequired, "trust": tlsRequired,
	"verifyca":       tlsVerifyCA,
	"verifyidentity": tlsVerifyIdentity, "verifyfull": tlsVerifyIdentity, "true": tlsVerifyIdentity, "1": tlsVerifyIdentity,
}

// jdbcSwitches has the modes that agree with each of Connector/J's older parameters.
var jdbcSwitches = map[parameter][2]tlsMode{
	{"usessl", "true"}:                   {tlsPreferred, tlsVerifyIdentity},
	{"usessl", "false"}:                  {tlsDisabled, tlsDisabled},
	{"requiressl", "true"}:               {tlsRequired, tlsVerifyIdentity},
	{"requiressl", "false"}:              {tlsDisabled, tlsVerifyIdentity},
	{"verifyservercertificate", "true"}:  {tlsVerifyCA, tlsVerifyIdentity},
	{"verifyservercertificate", "false"}: {tlsDisabled, tlsRequired},
}

var (
	errTLSUnknown = errors.New("the DSN has a TLS parameter or value that idalloc does not know: write tls=true, " +
		"or ssl-mode= with DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY; the other parameters are ssl-ca, ssl-cert, ssl-key and tls-version")
	errTLSConflict = errors.New("the DSN's TLS parameters contradict each other: keep one mode, such as ssl-mode=VERIFY_IDENTITY")
)

// preferTLS makes PREFERRED the mode of a TCP connection whose config says nothing of TLS, as
// the mysql client and Connector/J do. A network that the program has registered, such as a cloud
// connector's, does its own encryption.
func preferTLS(config *mysql.Config) {
	if config.TLS != nil || config.TLSConfig != "" || !isTCP(config) {
		return
	}
	config.TLS = &tls.Config{
		InsecureSkipVerify: true, MinVersion: tls.VersionTLS12,
		// MySQL 8.4 takes neither of the keys that Go offers by default, and asking for another costs a round trip.
		CurvePreferences: []tls.CurveID{tls.CurveP256, tls.CurveP384, tls.CurveP521},
		// A resumed session spares the server its RSA signature.
		ClientSessionCache: tls.NewLRUClientSessionCache(0),
	}
	config.AllowFallbackToPlaintext = true
}

func isTCP(config *mysql.Config) bool {
	return slices.Contains([]string{"", "tcp", "tcp4", "tcp6"}, config.Net)
}

// withoutOverruled drops the switches that Connector/J ignores: all beside
// sslMode, and the other two beside useSSL=false.
func withoutOverruled(parameters []parameter) []parameter {
	hasMode := slices.ContainsFunc(parameters, func(p parameter) bool { return p.name == "sslmode" || p.name == "tlsmode" })
	isOff := slices.ContainsFunc(parameters, func(p parameter) bool { return p.name == "usessl" && fold(p.value) == "false" })
	return slices.DeleteFunc(slices.Clone(parameters), func(p parameter) bool {
		_, isSwitch := jdbcSwitches[parameter{p.name, fold(p.value)}]
		return isSwitch && (hasMode || isOff && p.name != "usessl")
	})
}

// tlsWishes gathers a DSN's TLS parameters. Each that names a mode narrows the range of modes, so none can undo another.
type tlsWishes struct {
	lowest, highest tlsMode
	// optional says that requireSSL=false allows a connection in the clear.
	optional bool
	// values has the files and the versions, by the parameter's name.
	values map[string]string
}

func (w *tlsWishes) allow(lowest, highest tlsMode) {
	w.lowest, w.highest = max(w.lowest, lowest), min(w.highest, highest)
}

func (w *tlsWishes) add(p parameter) error {
	word := fold(p.value)
	if modes, found := jdbcSwitches[parameter{p.name, word}]; found {
		w.allow(modes[0], modes[1])
		w.optional = w.optional || p.name == "requiressl" && word == "false"
		return nil
	}
	name := strings.Replace(p.name, "ssl", "tls", 1)
	switch name {
	case "tls", "tlsmode":
		mode, known := tlsModes[word]
		if !known {
			return errTLSUnknown
		}
		w.allow(mode, mode)
		return nil
	case "tlsca", "tlscert", "tlskey":
	case "tlsversion", "tlsversions", "enabledtlsprotocols":
		name = "tlsversion"
	default:
		return errTLSUnknown
	}
	if earlier, given := w.values[name]; given && earlier != p.value {
		return errTLSConflict
	}
	if w.values[name] = p.value; p.value == "" {
		return errTLSUnknown
	}
	return nil
}

// mode takes useSSL=true, or a file or version with no mode, to require TLS, unless the DSN says that
// it need not. Connector/J would go on in the clear, which is not what people mean by it.
//
// A CA is always checked once TLS is on. Beside a lower mode, the mysql client would only warn that it is not.
func (w *tlsWishes) mode() tlsMode {
	switch {
	case w.highest == tlsDisabled:
		return tlsDisabled
	case w.values["tlsca"] != "":
		return max(w.lowest, tlsVerifyCA)
	case (w.lowest == tlsPreferred || len(w.values) > 0) && !w.optional:
		return max(w.lowest, min(tlsRequired, w.highest))
	}
	return max(w.lowest, tlsPreferred)
}

// applyTLS honours the parameters, or fails.
func applyTLS(config *mysql.Config, parameters []parameter) error {
	if len(parameters) == 0 {
		return nil
	}
	// A lone tls= keeps the driver's meaning. It may name a config that the program has registered.
	if p := parameters[0]; len(parameters) == 1 && p.name == "tls" && p.value != "" {
		if parsed, err := mysql.ParseDSN(fmt.Sprintf("%s(%s)/?tls=%s", config.Net, config.Addr, url.QueryEscape(p.value))); err == nil {
			config.TLSConfig, config.TLS = parsed.TLSConfig, parsed.TLS
			config.AllowFallbackToPlaintext = config.AllowFallbackToPlaintext || parsed.AllowFallbackToPlaintext
			return nil
		}
	}
	wishes := tlsWishes{highest: tlsVerifyIdentity, values: map[string]string{}}
	for _, p := range withoutOverruled(parameters) {
		if err := wishes.add(p); err != nil {
			return err
		}
	}
	if config.AllowFallbackToPlaintext {
		wishes.allow(tlsDisabled, tlsPreferred)
	}
	if wishes.lowest > wishes.highest {
		return errTLSConflict
	}
	mode := wishes.mode()
	if mode == tlsDisabled {
		config.TLSConfig = "false"
		return nil
	}
	config.AllowFallbackToPlaintext = mode == tlsPreferred
	config.TLS = &tls.Config{InsecureSkipVerify: mode != tlsVerifyIdentity, MinVersion: tls.VersionTLS12}
	if mode == tlsVerifyCA {
		config.TLS.VerifyConnection = verifyChain(nil)
	}
	if path, given := wishes.values["tlsca"]; given {
		if err := UseCA(config, path); err != nil {
			return err
		}
	}
	return cmp.Or(useVersions(config.TLS, wishes.values["tlsversion"]), useCertificate(config.TLS, wishes.values["tlscert"], wishes.values["tlskey"]))
}

// UseCA requires TLS, with a certificate signed by one in the PEM file at path.
// The certificate must have the host's name too, unless the mode is VERIFY_CA.
func UseCA(config *mysql.Config, path string) error {
	if config.TLSConfig == "false" || config.TLS != nil && config.TLS.RootCAs != nil {
		return errors.New("the DSN switches TLS off or names a CA of its own: leave one of the two out")
	}
	pem, err := readPEM(path)
	if err != nil {
		return fmt.Errorf("cannot read the CA file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no certificate: give a PEM file, which has a BEGIN CERTIFICATE line", path)
	}
	config.TLS = cmp.Or(config.TLS, &tls.Config{MinVersion: tls.VersionTLS12})
	config.TLS.RootCAs, config.AllowFallbackToPlaintext = roots, false
	if config.TLS.InsecureSkipVerify = config.TLS.VerifyConnection != nil; config.TLS.InsecureSkipVerify {
		config.TLS.VerifyConnection = verifyChain(roots)
	}
	return nil
}

// verifyChain checks the server's certificate but not its name, for which
// crypto/tls has no setting. Nil roots are the system's.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}

// useVersions takes a list such as TLSv1.2,TLSv1.3. Older versions in it are never used.
func useVersions(config *tls.Config, list string) error {
	has12, has13 := strings.Contains(fold(list), "tlsv12"), strings.Contains(fold(list), "tlsv13")
	switch {
	case list == "" || has12 && has13:
	case has12:
		config.MaxVersion = tls.VersionTLS12
	case has13:
		config.MinVersion = tls.VersionTLS13
	default:
		return errors.New("the DSN allows no TLS version that idalloc speaks: give TLSv1.2 or TLSv1.3")
	}
	return nil
}

func useCertificate(config *tls.Config, certPath, keyPath string) error {
	if certPath == "" && keyPath == "" {
		return nil
	}
	// One file may hold both, as for the mysql client.
	cert, certErr := readPEM(cmp.Or(certPath, keyPath))
	key, keyErr := readPEM(cmp.Or(keyPath, certPath))
	pair, err := tls.X509KeyPair(cert, key)
	if err = cmp.Or(certErr, keyErr, err); err != nil && (certPath == "" || keyPath == "") {
		return fmt.Errorf("the DSN has only one of ssl-cert and ssl-key, which are the client's (%w): give both, or the server's CA as ssl-ca", err)
	} else if err != nil {
		return fmt.Errorf("cannot use the DSN's ssl-cert and ssl-key: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return nil
}

func readPEM(path string) ([]byte, error) {
	pem, err := bounded.ReadFile(path, maxPEMFile)
	return bytes.TrimPrefix(pem, []byte("\uFEFF")), err
}
