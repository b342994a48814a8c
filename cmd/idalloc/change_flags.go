package main

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
)

// An optional is a flag that leaves its target nil unless it is given.
type optional[T any] struct {
	target **T
	parse  func(string) (T, error)
	kind   string
}

func (o optional[T]) Set(text string) error {
	value, err := o.parse(strings.TrimSpace(text))
	*o.target = &value
	return err
}

func (o optional[T]) String() string { return "" }
func (o optional[T]) Type() string   { return o.kind }

func numberFlag(target **int64) optional[int64] { return optional[int64]{target, parseNumber, "N"} }

func boundFlag(target **sql.NullInt64) optional[sql.NullInt64] {
	return optional[sql.NullInt64]{target, parseBound, "N|none"}
}

func fallbackFlag(target **sequence.Fallback) optional[sequence.Fallback] {
	return optional[sequence.Fallback]{target, parseFallback, "kind"}
}

// parseNumber reads what a count does, with any sign.
func parseNumber(text string) (int64, error) {
	if groupedDigits.MatchString(strings.TrimPrefix(text, "-")) {
		text = strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("give a whole number that fits in a signed 64-bit integer")
	}
	return value, nil
}

func parseBound(text string) (sql.NullInt64, error) {
	if strings.EqualFold(text, "none") || strings.EqualFold(text, "null") {
		return sql.NullInt64{}, nil
	}
	value, err := parseNumber(text)
	if err != nil {
		return sql.NullInt64{}, fmt.Errorf("%w, or none", err)
	}
	return sequence.Int(value), nil
}

func parseFallback(text string) (sequence.Fallback, error) {
	switch fallback := sequence.Fallback(strings.ToLower(text)); fallback {
	case sequence.FallbackSnowflake, sequence.FallbackSnowflake53, sequence.FallbackNone:
		return fallback, nil
	}
	return "", errors.New("give snowflake, snowflake53 or none")
}

func parseKind(text string) (sequence.Kind, error) {
	switch kind := sequence.Kind(strings.ToLower(text)); kind {
	case sequence.KindSegments, sequence.KindSnowflake, sequence.KindSnowflake53:
		return kind, nil
	}
	return "", errors.New("give segments, snowflake or snowflake53")
}

// addMovingInFlags adds what every way of moving in has. The fallback stays off unless it is asked for.
func addMovingInFlags(cmd *cobra.Command, dryRun *bool, fallback **sequence.Fallback) {
	*fallback = new(sequence.FallbackNone)
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "say what would be done and change nothing")
	cmd.Flags().Var(fallbackFlag(fallback), "fallback", "serve snowflake or snowflake53 IDs in an outage, which takes BIGINT columns (default none)")
}

// addChangeFlags adds a flag for each column that create and alter set.
func addChangeFlags(cmd *cobra.Command, change *admin.Change) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(numberFlag(&change.Step), "step", "fewest numbers that a process reserves at a time")
	flags.Var(numberFlag(&change.MaxStep), "max-step", "most numbers that it reserves at a time; at or below --step, the size is fixed")
	flags.Var(optional[int64]{&change.Cover, sequence.ParseCover, "duration"}, "cover", "how long a process's numbers should last in an outage, such as 4h; 0 keeps segments at --step")
	flags.Var(numberFlag(&change.IncrementBy), "increment-by", "distance from one number to the next; negative descends")
	flags.Var(boundFlag(&change.MinValue), "min-value", "lowest number")
	flags.Var(boundFlag(&change.MaxValue), "max-value", "highest number")
	flags.VarPF(optional[bool]{&change.Cycle, strconv.ParseBool, "bool"}, "cycle", "", "start over at the bound, repeating numbers; --cycle=false stops that").NoOptDefVal = "true"
	flags.Var(fallbackFlag(&change.Fallback), "fallback", "IDs to serve in an outage: snowflake, snowflake53 or none")
	flags.Var(optional[sequence.Kind]{&change.Kind, parseKind, "kind"}, "kind", "segments, or snowflake or snowflake53 for IDs in time order")
	flags.Var(boundFlag(&change.FailoverGap), "failover-gap", "numbers to skip after a failover; none is the default gap")
	flags.Var(optional[string]{&change.Description, func(text string) (string, error) { return text, nil }, "text"}, "description", "free text")
}
