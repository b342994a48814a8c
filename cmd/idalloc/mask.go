package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/store/bounded"
	"github.com/idalloc/idalloc/mask"
)

const (
	maskKeyVariable = "IDALLOC_MASK_KEY"
	maxKeyFileBytes = 64 << 10
)

type maskedLine struct {
	ID     int64  `json:"id,string"`
	Masked string `json:"masked"`
}

func newMaskCommand() *cobra.Command {
	return withMaskKey(&cobra.Command{
		Use:   "mask [ID...]",
		Short: "Turn IDs into strings that hide their order and volume",
		Long: "Turn the arguments or, with none, one ID a line from stdin into 22 letters and digits each.\n" +
			"This is not access control: whoever has a masked ID can present it.",
		Example: "  openssl rand -hex 32 > mask.key\n  idalloc mask --key-file mask.key 1001 1002",
	}, func(key *mask.Key, line []byte, text string, json *jsonLines[maskedLine]) ([]byte, error) {
		id, err := idtext.ParseID(text)
		switch {
		case err != nil:
			return nil, err
		case json != nil:
			return json.append(line, maskedLine{id, key.Mask(id)})
		}
		return append(line, key.Mask(id)...), nil
	})
}

func newUnmaskCommand() *cobra.Command {
	return withMaskKey(&cobra.Command{
		Use:     "unmask [MASKED...]",
		Short:   "Turn masked IDs back into IDs",
		Long:    "Turn the arguments or, with none, the lines of stdin back into IDs. A typo or a wrong key is an error.",
		Example: "  idalloc mask --key-file mask.key 1001 | idalloc unmask --key-file mask.key",
	}, func(key *mask.Key, line []byte, text string, json *jsonLines[maskedLine]) ([]byte, error) {
		masked := idtext.Unwrap(text)
		id, err := key.Unmask(masked)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s is %w", idtext.Quote(text), err)
		case json != nil:
			return json.append(line, maskedLine{id, masked})
		}
		return strconv.AppendInt(line, id, 10), nil
	})
}

func withMaskKey(cmd *cobra.Command, convert func(key *mask.Key, line []byte, text string, json *jsonLines[maskedLine]) ([]byte, error)) *cobra.Command {
	path := cmd.Flags().String("key-file", "", "read the key from this `file` (default $"+maskKeyVariable+")")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		secret, given := os.LookupEnv(maskKeyVariable)
		if cmd.Flag("key-file").Changed {
			// The bytes count as they are, so that a Go program that reads the file has the same key.
			content, err := bounded.ReadFile(*path, maxKeyFileBytes)
			if err != nil {
				return fmt.Errorf("cannot read the key: %w: check --key-file", err)
			}
			secret = string(content)
		} else if !given {
			return usagef("give a key with --key-file or $%s; make one with `openssl rand -hex 32`", maskKeyVariable)
		}
		key, err := mask.NewKey(secret)
		if err != nil {
			return err
		}
		json := newJSONLines[maskedLine](cmd)
		return convertEach(cmd, args, func(line []byte, text string) ([]byte, error) { return convert(key, line, text, json) })
	}
	return withNegativeArgs(cmd)
}
