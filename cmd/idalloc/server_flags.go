package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/connect"
)

// serverFlags name servers besides that of --dsn. They take nothing from
// --password-file, so that no password goes to a server that it is not meant for.
type serverFlags struct {
	name, passwordFlag, caFlag string
	dsns, passwordFiles, cas   []string
}

// addServerFlags adds --NAME for a DSN, with flags for its password and CA:
// "to" gives --to-password-file and --to-tls-ca, and "table-dsn" gives
// --table-password-file and --table-tls-ca.
func addServerFlags(cmd *cobra.Command, name, usage string) *serverFlags {
	prefix := strings.TrimSuffix(name, "-dsn")
	s := &serverFlags{name: name, passwordFlag: prefix + "-password-file", caFlag: prefix + "-tls-ca"}
	cmd.Flags().StringArrayVar(&s.dsns, name, nil, usage)
	cmd.Flags().StringArrayVar(&s.passwordFiles, s.passwordFlag, nil, "read the password for --"+name+" from this `file`")
	cmd.Flags().StringArrayVar(&s.cas, s.caFlag, nil, "require TLS for --"+name+", and trust the CA in this PEM `file`")
	return s
}

// given reports whether any of the flags is on the command line.
func (s *serverFlags) given() bool { return len(s.dsns)+len(s.passwordFiles)+len(s.cas) > 0 }

// target returns the database of a flag that must be given once.
func (s *serverFlags) target() (connect.Target, error) {
	if len(s.dsns) != 1 {
		return connect.Target{}, usagef("give --%s once, with a DSN", s.name)
	}
	all, err := s.parse(connect.Parse)
	if err != nil {
		return connect.Target{}, err
	}
	return all[0], nil
}

// targets returns the servers of a flag that may be repeated or left out. Their DSNs need name no database.
func (s *serverFlags) targets() ([]connect.Target, error) { return s.parse(connect.ParseServer) }

func (s *serverFlags) parse(parse func(string) (connect.Target, error)) ([]connect.Target, error) {
	targets := make([]connect.Target, len(s.dsns))
	for i, dsn := range s.dsns {
		var err error
		if targets[i], err = parse(dsn); err != nil {
			flag := s.name
			if len(s.dsns) > 1 {
				flag = fmt.Sprintf("%s number %d", s.name, i+1)
			}
			return nil, usageError{blame(flag, err)}
		}
	}
	if err := s.useFiles(targets, s.passwordFlag, s.passwordFiles, connect.Target.UsePasswordFile); err != nil {
		return nil, err
	}
	return targets, s.useFiles(targets, s.caFlag, s.cas, connect.Target.UseCA)
}

// useFiles gives one file to all targets, or each its own, in order.
func (s *serverFlags) useFiles(targets []connect.Target, flag string, paths []string, use func(connect.Target, string) error) error {
	switch {
	case len(paths) == 0:
		return nil
	case len(targets) == 0:
		return usagef("--%s goes with --%s", flag, s.name)
	case len(paths) != 1 && len(paths) != len(targets):
		return usagef("give --%s once for all servers, or once for each --%s", flag, s.name)
	}
	for i, target := range targets {
		if target.MySQL == nil {
			return usagef("--%s is for MySQL, and --%s names a SQLite file", flag, s.name)
		}
		if err := use(target, paths[i%len(paths)]); err != nil {
			return blame(flag, err)
		}
	}
	return nil
}
