package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

// exposureFlags say where a server listens, and who may ask it.
type exposureFlags struct {
	listen, redis         string
	tokenFile, tokensFile string
	noAuth                bool
	certFile, keyFile     string
	// repeated names a flag for each value that a later one has replaced.
	repeated []string
}

func (f *exposureFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `address` to listen on; any but loopback needs a token or --no-auth")
	flags.StringVar(&f.redis, "redis", "", "also answer Redis clients on this `address`: HOST:PORT, or a socket's path")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token in this `file` (default $"+server.TokenVariable+")")
	flags.StringVar(&f.tokensFile, "tokens", "", "require one of the tokens in this YAML `file`, each with its own sequences and rights")
	flags.BoolVar(&f.noAuth, "no-auth", false, "serve anyone who can connect, as Leaf's and vesta's clients need")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve TLS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the certificate's private key, in a PEM `file`")
	for _, name := range []string{"listen", "redis", "token-file", "tokens"} {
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
	if cmd.Flag("redis").Changed {
		if e.Redis, err = server.ResolveRedisAddress(f.redis); err != nil {
			return e, usageError{err}
		}
	}
	if err := f.loadTokens(cmd, &e); err != nil {
		return e, err
	}
	switch err = e.Check(); {
	case err != nil:
		return e, usageError{err}
	case cmd.Flag("tls-cert").Changed != cmd.Flag("tls-key").Changed:
		return e, usagef("--tls-cert and --tls-key go together: give both")
	case !cmd.Flag("tls-cert").Changed:
		return e, nil
	}
	if err = e.LoadTLS(f.certFile, f.keyFile); err != nil {
		return e, fmt.Errorf("cannot load the certificate: %w: give --tls-cert and --tls-key as PEM files, the key without a passphrase", err)
	}
	return e, nil
}

// loadTokens takes the variable only if no flag names a file.
func (f *exposureFlags) loadTokens(cmd *cobra.Command, e *server.Exposure) error {
	flag, path, load := "--token-file", f.tokenFile, tokens.LoadSingle
	switch list, single := cmd.Flag("tokens").Changed, cmd.Flag("token-file").Changed; {
	case list && single:
		return usagef(`give --tokens or --token-file: in the list, a token with sequences ["*"] and rights [draw, status, remote] may do everything`)
	case list:
		flag, path, load = "--tokens", f.tokensFile, tokens.Load
	case !single:
		if text, given := os.LookupEnv(server.TokenVariable); given {
			if err := e.SetToken(text); err != nil {
				return usageError{err}
			}
		}
		return nil
	}
	file, err := load(path)
	if errors.Is(err, tokens.ErrMalformed) {
		return usageError{err}
	} else if err != nil {
		return fmt.Errorf("cannot read the token: %w: check %s", err, flag)
	}
	e.UseTokens(file)
	return nil
}
