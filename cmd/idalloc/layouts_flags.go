package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/snowflake"
)

const (
	layoutHelp = "a preset's name or a definition; see 'idalloc layouts'"
	zoneHelp   = "a name such as Asia/Shanghai, an offset such as +08:00, or local"
)

// An optionalNumber is a flag that leaves its target nil unless given. It reads 010 as ten.
type optionalNumber struct{ target **int64 }

func (n optionalNumber) Set(text string) error {
	value, err := idtext.ParseID(text)
	if err != nil {
		return errors.New("give a whole number")
	}
	*n.target = &value
	return nil
}

func (n optionalNumber) String() string {
	if *n.target == nil {
		return ""
	}
	return strconv.FormatInt(**n.target, 10)
}

func (optionalNumber) Type() string { return "N" }

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}

// layoutFlags choose the layout that IDs are written in.
type layoutFlags struct {
	name      string
	constants idtext.Constants
}

func (f *layoutFlags) addTo(cmd *cobra.Command, help string) {
	cmd.Flags().StringVar(&f.name, "layout", snowflake.Snowflake.Name(), help)
	cmd.Flags().Var(optionalNumber{&f.constants.Version}, "version", "the version field; 1 makes IDs negative")
	cmd.Flags().Var(optionalNumber{&f.constants.Type}, "type", "vesta's type: 0 max peak, 1 min granularity")
	cmd.Flags().Var(optionalNumber{&f.constants.Method}, "method", "vesta's method: 0 embedded, 1 central server, 2 REST")
}

func (f *layoutFlags) layout() (*snowflake.Layout, error) {
	layout, err := snowflake.ParseLayout(f.name)
	if err == nil {
		layout, err = f.constants.Apply(layout)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return layout, nil
}

// refuseFlags fails if any of the named flags was given.
func refuseFlags(cmd *cobra.Command, reason string, names ...string) error {
	for _, name := range names {
		if cmd.Flag(name).Changed {
			return usagef("--%s %s", name, reason)
		}
	}
	return nil
}
