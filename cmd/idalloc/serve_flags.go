package main

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/store/bounded"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

const (
	tokenVariable = "IDALLOC_TOKEN"
	maxPEM        = 4 << 20
)

// exposureFlags say where a server listens, and who may ask it.
type exposureFlags struct {
	listen            string
	tokenFile         string
	noAuth            bool
	certFile, keyFile string
	// repeated names a flag for each value that a later one has replaced.
	repeated []string
}

type exposure struct {
	address   *net.TCPAddr
	token     string
	localOnly bool
	tls       *tls.Config
}

func (e exposure) sendsTokenInClear() bool {
	return e.token != "" && e.tls == nil && !e.address.IP.IsLoopback()
}

func (f *exposureFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on; any but loopback needs a token or --no-auth")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token in this `file` (default $"+tokenVariable+")")
	flags.BoolVar(&f.noAuth, "no-auth", false, "serve anyone who can connect, as Leaf's and vesta's clients need")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the certificate's private key, in a PEM `file`")
	for _, name := range []string{"listen", "token-file"} {
		flag := flags.Lookup(name)
		flag.Value = lastWins{flag.Value, func() {
			if flag.Changed {
				f.repeated = append(f.repeated, "--"+name)
			}
		}}
	}
}

// lastWins is the value of a flag that looks like a list but is none. A repeat
// stays allowed, since scripts append one to override a default.
type lastWins struct {
	pflag.Value
	beforeSet func()
}

func (v lastWins) Set(text string) error {
	v.beforeSet()
	return v.Value.Set(text)
}

func (f *exposureFlags) exposure(cmd *cobra.Command) (e exposure, err error) {
	if e.address, err = listenAddress(f.listen); err != nil {
		return e, err
	}
	if e.token, err = f.token(cmd); err != nil {
		return e, err
	}
	e.localOnly = e.token == "" && !f.noAuth
	switch {
	case e.token != "" && f.noAuth:
		return e, usagef("--no-auth and a token contradict each other: drop the flag, or --token-file and $%s", tokenVariable)
	case e.localOnly && !e.address.IP.IsLoopback():
		return e, usagef("other machines can reach %s: give a token with --token-file or $%s, or say --no-auth", f.listen, tokenVariable)
	case cmd.Flag("tls-cert").Changed != cmd.Flag("tls-key").Changed:
		return e, usagef("--tls-cert and --tls-key go together: give both")
	case !cmd.Flag("tls-cert").Changed:
		return e, nil
	}
	certificate, err := f.certificate()
	if err != nil {
		return e, fmt.Errorf("cannot load the certificate: %w: give --tls-cert and --tls-key as PEM files, the key without a passphrase", err)
	}
	e.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return e, nil
}

func (f *exposureFlags) certificate() (tls.Certificate, error) {
	chain, err := bounded.ReadFile(f.certFile, maxPEM)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := bounded.ReadFile(f.keyFile, maxPEM)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

// listenAddress resolves a host name first, so that the address judged is the
// one bound. A port alone is on loopback.
func listenAddress(text string) (*net.TCPAddr, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.Atoi(text); err == nil {
		text = net.JoinHostPort("127.0.0.1", text)
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || text == "" {
		return nil, usagef("cannot listen on %q: give HOST:PORT, such as 127.0.0.1:8080, or :8080 for all interfaces", text)
	}
	return address, nil
}

// token refuses one that is given but empty, as a secret that failed to mount is.
func (f *exposureFlags) token(cmd *cobra.Command) (string, error) {
	source := "$" + tokenVariable
	token, given := os.LookupEnv(tokenVariable)
	if cmd.Flag("token-file").Changed {
		var err error
		if token, err = connect.ReadSecret(f.tokenFile); err != nil {
			return "", fmt.Errorf("cannot read the token: %w: check --token-file", err)
		}
		source, given = f.tokenFile, true
	}
	if token = strings.TrimSpace(token); given && token == "" && !f.noAuth {
		return "", usagef("%s is empty: put a token there, such as `openssl rand -hex 32` prints", source)
	}
	if err := httpstore.ValidateToken(token); err != nil {
		return "", usagef("%s: %w", source, err)
	}
	return token, nil
}
