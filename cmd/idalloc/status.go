package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A sequenceStatus is a sequence's JSON, with the names of id_alloc and id_alloc_status.
type sequenceStatus struct {
	Name        string            `json:"biz_tag"`
	MaxID       int64             `json:"max_id,string"`
	Step        int64             `json:"step"`
	MaxStep     int64             `json:"max_step"`
	Cover       int64             `json:"cover"`
	IncrementBy int64             `json:"increment_by,string"`
	MinValue    *int64            `json:"min_value,string"`
	MaxValue    *int64            `json:"max_value,string"`
	Cycle       bool              `json:"cycle"`
	Fallback    sequence.Fallback `json:"fallback"`
	Kind        sequence.Kind     `json:"kind"`
	FailoverGap *int64            `json:"failover_gap,string"`
	Description string            `json:"description"`
	UpdateTime  time.Time         `json:"update_time,omitzero"`
	ColumnMin   *int64            `json:"column_min,string,omitempty"`
	ColumnMax   *int64            `json:"column_max,string,omitempty"`
	HighWater   *int64            `json:"high_water,string"`

	LargestSegment    int64             `json:"largest_segment"`
	EffectiveFallback sequence.Fallback `json:"effective_fallback"`
	WhyNone           string            `json:"why_none,omitempty"`
	NumbersLeft       int64             `json:"numbers_left,string"`
	Used              float64           `json:"used"`
	// Columns are those that it remembers. Only show fills them in.
	Columns  []string `json:"columns,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func statusOf(r sequence.Record) sequenceStatus {
	status := sequenceStatus{
		Name: r.Name, MaxID: r.MaxID, Step: r.Step, MaxStep: r.MaxStep, Cover: r.Cover, IncrementBy: r.IncrementBy,
		MinValue: orNil(r.MinValue), MaxValue: orNil(r.MaxValue), Cycle: r.Cycle, Fallback: r.Fallback, FailoverGap: orNil(r.FailoverGap),
		Kind: cmp.Or(r.Kind, sequence.KindSegments), Description: r.Description, HighWater: orNil(r.HighWater), LargestSegment: r.LargestSegment(),
		ColumnMin: orNil(r.ColumnMin), ColumnMax: orNil(r.ColumnMax),
	}
	if r.UpdateTime != 0 { // a plan has none
		status.UpdateTime = r.Updated()
	}
	status.EffectiveFallback, status.WhyNone = r.EffectiveFallback()
	// The arithmetic holds only for a valid row.
	if err := r.Validate(); err != nil {
		status.Warnings = []string{err.Error()}
		return status
	}
	status.NumbersLeft, status.Used = r.LeftInColumns(), r.Fullness()
	if r.Left() == 0 && !r.Cycle {
		status.Warnings = []string{"it is exhausted: move its bound with `idalloc alter`"}
	}
	return status
}

func orNil(value sql.NullInt64) *int64 {
	if !value.Valid {
		return nil
	}
	return &value.Int64
}

func (s sequenceStatus) segmentText() string {
	switch s.LargestSegment {
	case 1:
		return "1 (no buffer)"
	case s.Step:
		return strconv.FormatInt(s.Step, 10)
	}
	return fmt.Sprintf("%d to %d", s.Step, s.LargestSegment)
}

func (s sequenceStatus) fallbackText() string {
	if s.WhyNone != "" {
		return "none: " + s.WhyNone
	}
	return string(s.EffectiveFallback)
}

// usedText rounds down, so that 100% means that nothing is left.
func (s sequenceStatus) usedText() string {
	tenths := int(s.Used * 1000)
	switch {
	case tenths == 0 && s.Used > 0:
		return "<0.1%"
	case s.NumbersLeft > 0:
		tenths = min(tenths, 999)
	}
	return strconv.FormatFloat(float64(tenths)/10, 'f', -1, 64) + "%"
}

// printable keeps text from the database from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
