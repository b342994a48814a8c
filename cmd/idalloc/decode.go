package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/idtext"
)

func newDecodeCommand() *cobra.Command {
	var layoutName, zoneName string
	cmd := &cobra.Command{
		Use:   "decode [ID...]",
		Short: "Show when and where IDs were made",
		Long: "Decode the arguments or, with none, one ID a line from stdin. Without --layout it tells a sequence's own number\n" +
			"from the two fallbacks, and reads UUIDs and ULIDs. Nothing in an ID tells the other layouts apart, so name them.\n" +
			"--layout uuid-swapped reads a UUID as UUID_TO_BIN(u, 1) stores it, and --layout ulid a ULID's 16 bytes.\n\n" +
			"IDs may be quoted, hex after 0x, grouped, negative or unsigned, and under a heading. A bad line is reported,\n" +
			"the rest go on, and the exit code is 1.",
		Example: "  idalloc decode 893096233280383658\n  idalloc decode --layout discord 175928847299117063\n  idalloc decode --json < ids.txt",
		RunE: func(cmd *cobra.Command, args []string) error {
			zone, err := idtext.ParseZone(zoneName)
			if err != nil {
				return usageError{err}
			}
			if cmd.Flag("layout").Changed && strings.TrimSpace(layoutName) == "" {
				return usagef("--layout is empty: name one, or leave it out")
			}
			decoder, err := idtext.NewDecoder(layoutName)
			if err != nil {
				return usageError{err}
			}
			return decode(cmd, args, decoder, zone)
		},
	}
	cmd.Flags().StringVar(&layoutName, "layout", "", "uuid-swapped, ulid, "+layoutHelp)
	cmd.Flags().StringVar(&zoneName, "tz", "UTC", "show times in this `zone`: "+zoneHelp)
	return withNegativeArgs(cmd)
}

func decode(cmd *cobra.Command, args []string, decoder idtext.Decoder, zone *time.Location) error {
	format := idtext.Decoded.AppendLine
	if wantsJSON(cmd) {
		format = idtext.Decoded.AppendJSON
	}
	doubts := decodeDoubts{now: time.Now()}
	err := convertEach(cmd, args, func(line []byte, text string) ([]byte, error) {
		decoded, err := decoder(text)
		if err != nil {
			return nil, err
		}
		doubts.observe(decoded)
		decoded.Parts.Time = decoded.Parts.Time.In(zone)
		return format(decoded, line), nil
	})
	if doubts.swapped {
		fmt.Fprintln(cmd.ErrOrStderr(), "idalloc: a UUID with time_if_swapped makes sense only as UUID_TO_BIN(u, 1) stores it: read its whole column with --layout uuid-swapped")
	} else if doubts.future && !cmd.Flag("layout").Changed {
		fmt.Fprintln(cmd.ErrOrStderr(), "idalloc: a time in the future suggests another layout: name it with --layout")
	}
	if note := doubts.rounding.Note(); note != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "idalloc:", note)
	}
	return err
}

// decodeDoubts gathers signs that valid IDs are not what the user takes them for.
type decodeDoubts struct {
	now             time.Time
	future, swapped bool
	rounding        idtext.Rounding
}

func (d *decodeDoubts) observe(decoded idtext.Decoded) {
	d.future, d.swapped = d.future || decoded.InFuture(d.now), d.swapped || !decoded.TimeIfSwapped.IsZero()
	d.rounding.Observe(decoded)
}
