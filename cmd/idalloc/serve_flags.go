package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/server"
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

func (f *exposureFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on; any but loopback needs a token or --no-auth")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token in this `file` (default $"+server.TokenVariable+")")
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

func (f *exposureFlags) exposure(cmd *cobra.Command) (e server.Exposure, err error) {
	e.NoAuth = f.noAuth
	if e.Address, err = server.ResolveAddress(f.listen); err != nil {
		return e, usageError{err}
	}
	source := "$" + server.TokenVariable
	token, given := os.LookupEnv(server.TokenVariable)
	if cmd.Flag("token-file").Changed {
		if token, err = connect.ReadSecret(f.tokenFile); err != nil {
			return e, fmt.Errorf("cannot read the token: %w: check --token-file", err)
		}
		source, given = f.tokenFile, true
	}
	if given {
		err = e.SetToken(source, token)
	}
	switch err = cmp.Or(err, e.Check()); {
	case err != nil:
		return e, usageError{err}
	case cmd.Flag("tls-cert").Changed != cmd.Flag("tls-key").Changed:
		return e, usagef("--tls-cert and --tls-key go together: give both")
	case !cmd.Flag("tls-cert").Changed:
		return e, nil
	}
	if e.TLS, err = server.LoadTLS(f.certFile, f.keyFile); err != nil {
		return e, fmt.Errorf("cannot load the certificate: %w: give --tls-cert and --tls-key as PEM files, the key without a passphrase", err)
	}
	return e, nil
}
