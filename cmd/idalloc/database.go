package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/store"
)

const dsnVariable = "IDALLOC_DSN"

func addDatabaseFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.String("dsn", "", "the database: user:password@tcp(host:3306)/db, a mysql:// URL or sqlite:PATH (default $"+
		dsnVariable+", else a SQLite file in your data directory)")
	flags.String("password-file", "", "read the MySQL password from this `file`")
	flags.String("tls-ca", "", "require TLS to MySQL, and trust the CA in this PEM `file`")
}

func givenDSN(cmd *cobra.Command) (dsn string, given bool) {
	if flag := cmd.Flag("dsn"); flag.Changed {
		return flag.Value.String(), true
	}
	return os.LookupEnv(dsnVariable)
}

// targetOf returns the database that the flags name. With no DSN that is the
// default file, which it says on stderr.
func targetOf(cmd *cobra.Command) (connect.Target, error) {
	target := connect.Default()
	dsn, given := givenDSN(cmd)
	var err error
	if given {
		if target, err = connect.Parse(dsn); err != nil {
			return target, usageError{err}
		}
	}
	passwordFile, ca := cmd.Flag("password-file"), cmd.Flag("tls-ca")
	if target.MySQL == nil && (passwordFile.Changed || ca.Changed) {
		return target, usagef("--password-file and --tls-ca are for MySQL: give its DSN with --dsn")
	}
	if passwordFile.Changed {
		err = blame(passwordFile.Name, target.UsePasswordFile(passwordFile.Value.String()))
	}
	if err == nil && ca.Changed {
		err = blame(ca.Name, target.UseCA(ca.Value.String()))
	}
	if !given {
		fmt.Fprintf(cmd.ErrOrStderr(), "idalloc: no --dsn, so using sqlite:%s\n", target.SQLitePath)
	}
	return target, err
}

// blame puts the name of the flag at fault before an error, if there is one.
func blame(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", flag, err)
}

// measuredServer returns the MySQL server that the flags name, or nil. Measurements never use
// the user's SQLite file, so there is no default to announce.
func measuredServer(cmd *cobra.Command) (*mysql.Config, error) {
	if _, given := givenDSN(cmd); !given && !cmd.Flag("password-file").Changed && !cmd.Flag("tls-ca").Changed {
		return nil, nil
	}
	target, err := targetOf(cmd)
	return target.MySQL, err
}

// withStore runs work on the store that the flags name.
func withStore(cmd *cobra.Command, work func(*admindb.DB) error) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	return onTarget(target, func(db *admindb.DB) error {
		if err := db.RequireSchema(cmd.Context()); err != nil {
			return err
		}
		return work(db)
	})
}

// migrateIfNeeded makes the tables where they are missing. It leaves alone those that work, so that it
// takes no more rights than using them, and older ones that are in use, whose upgrade is an admin's choice.
func migrateIfNeeded(cmd *cobra.Command, target connect.Target) error {
	var inUse bool
	err := onTarget(target, func(db *admindb.DB) (err error) {
		// In this order, tables that another process is making just now do not look like older ones in use.
		inUse = db.InUse(cmd.Context())
		_, err = db.Check(cmd.Context())
		return err
	})
	if _, notSetUp := errors.AsType[*store.SetupError](err); notSetUp {
		if !inUse {
			_, err = target.Migrate(cmd.Context())
		}
		return err
	}
	// Any other failure is met again, and judged, by what comes next.
	return nil
}

// logTo has an allocator log to stderr from the given level up.
func logTo(cmd *cobra.Command, level slog.Level) allocator.Option {
	return allocator.WithLogger(newLogger(cmd, level))
}

func newLogger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if wantsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

var (
	dsnShape    = regexp.MustCompile(`:.*@(tcp\(|unix\(|/)|(?i:mysql|mariadb)://`)
	credentials = regexp.MustCompile(`[^\s"'=]*:\S*@`)
	// passwordParameter is how a JDBC URL gives it.
	passwordParameter = regexp.MustCompile(`(?i)([?&]password=)[^\s"]*`)
	// clientPassword is the flag parser's complaint about the mysql client's -pPASSWORD.
	clientPassword = regexp.MustCompile(`(?s)(unknown shorthand flag: 'p') in -.*`)
)

func looksLikeDSN(text string) bool { return dsnShape.MatchString(text) }

// hideCredentials is for errors that quote a command line, where a DSN may
// stand in the wrong place.
func hideCredentials(text string) string {
	text = clientPassword.ReplaceAllString(text, "$1: put the password in the DSN, or give --password-file")
	if !looksLikeDSN(text) {
		return text
	}
	text = passwordParameter.ReplaceAllString(text, "$1***")
	return credentials.ReplaceAllStringFunc(text, func(found string) string {
		if strings.TrimPrefix(found, "mysql://") == "user:password@" { // our own advice
			return found
		}
		return "***@"
	})
}
