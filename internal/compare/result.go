package compare

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Result is everything that a run found.
type Result struct {
	Started time.Time      `json:"started"`
	Seconds float64        `json:"seconds"`
	Options Options        `json:"options"`
	Method  Method         `json:"method"`
	Server  scratch.Server `json:"server"`
	// SmallPoolServer is where SmallPool was measured.
	SmallPoolServer *scratch.Server `json:"small_pool_server,omitempty"`
	// Client describes the machine that ran the command.
	Client string `json:"client"`

	Pressure  Rows `json:"pressure,omitempty"`
	Scaling   Rows `json:"scaling,omitempty"`
	Heartbeat Rows `json:"heartbeat,omitempty"`
	Latency   Rows `json:"latency,omitempty"`
	Inserts   Rows `json:"inserts,omitempty"`
	Indexes   Rows `json:"indexes,omitempty"`
	SmallPool Rows `json:"small_pool,omitempty"`
	Shards    Rows `json:"shards,omitempty"`
	Price     Rows `json:"price,omitempty"`
	Order     Rows `json:"order,omitempty"`
	Outage    Rows `json:"outage,omitempty"`
	// Rehearsals holds the first run behind each row of Outage, in full.
	Rehearsals []outage.Result `json:"rehearsals,omitempty"`

	// Checked sums the duplicate checks of all runs.
	Checked ledger.Tally `json:"checked"`
	Advice  Advice       `json:"advice"`
	Reach   []Reach      `json:"reach,omitempty"`
}

// Metric names a figure in JSON and CSV.
type Metric string

// The metrics. "Per 1000" is per 1,000 IDs, or per 1,000 rows where rows are inserted.
const (
	IDsPerSecond  Metric = "ids_per_second"
	RowsPerSecond Metric = "rows_per_second"
	Statements    Metric = "statements_per_1000"
	Commits       Metric = "commits_per_1000"
	RedoBytes     Metric = "redo_bytes_per_1000"
	RedoFsyncs    Metric = "redo_fsyncs_per_1000"
	RowLockMS     Metric = "row_lock_ms_per_1000"

	// Noise is in a control's row: how far its timing was from the original's in the same round.
	Noise Metric = "noise_percent"

	HeartbeatStatements Metric = "statements_per_heartbeat"
	HeartbeatCommits    Metric = "commits_per_heartbeat"
	CheckStatements     Metric = "statements_per_check"

	P50        Metric = "p50_us"
	P99        Metric = "p99_us"
	P999       Metric = "p99_9_us"
	MaxLatency Metric = "max_us"

	PrimaryBytes       Metric = "primary_bytes_per_row"
	SecondaryBytes     Metric = "secondary_bytes_per_row"
	AllocatedBytes     Metric = "allocated_bytes_per_row"
	PrimaryLeafPages   Metric = "primary_leaf_pages"
	SecondaryLeafPages Metric = "secondary_leaf_pages"
	PageSplits         Metric = "page_splits"
	DiskReads          Metric = "pages_read_from_disk"
	PagesRead          Metric = "pages_read_per_1000"
	TableBytes         Metric = "table_bytes"

	LostPerRestart Metric = "ids_lost_per_restart"
	OutOfOrder     Metric = "rows_out_of_order_percent"
	FurthestBehind Metric = "furthest_behind_ids"
	SecondsBehind  Metric = "furthest_behind_seconds"
	Buffered       Metric = "ids_buffered"
	RiddenOut      Metric = "outage_seconds_ridden_out"

	Numbers         Metric = "numbers"
	Snowflakes      Metric = "snowflakes"
	FailedCalls     Metric = "failed_calls"
	LongestStallMS  Metric = "longest_stall_ms"
	RecoverySeconds Metric = "recovery_seconds"
	Duplicates      Metric = "duplicates"
)

// Figure is a metric over the repeats of a run, or the reason why it is missing.
type Figure struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	// Runs is how many measurements the figure sums up. It is 0 for one that was worked out.
	Runs    int    `json:"runs,omitzero"`
	Missing string `json:"missing,omitempty"`
}

// MarshalJSON leaves the numbers out of a missing figure, so that nobody takes them for zeros.
func (f Figure) MarshalJSON() ([]byte, error) {
	if f.Missing != "" {
		return json.Marshal(map[string]string{"missing": f.Missing})
	}
	type plain Figure
	return json.Marshal(plain(f))
}

func exactly(value float64) Figure { return Figure{Median: value, Min: value, Max: value} }

// summarize makes one figure of the repeats. If any is missing so is the figure: the rest would flatter it.
func summarize(readings []scratch.Reading) Figure {
	values := make([]float64, len(readings))
	for i, reading := range readings {
		if reading.Missing != "" {
			return Figure{Missing: reading.Missing}
		}
		values[i] = reading.Value
	}
	slices.Sort(values)
	n := len(values)
	return Figure{Median: (values[(n-1)/2] + values[n/2]) / 2, Min: values[0], Max: values[n-1], Runs: n}
}

// Row is one contender in one experiment.
type Row struct {
	Contender string `json:"contender"`
	Title     string `json:"title"`
	Step      int64  `json:"step,omitzero"`
	// Stepped is whether Step was chosen, as opposed to being part of the contender.
	Stepped bool `json:"-"`
	// Rate is the rows a second at which the keys were drawn, where a contender has rows at several.
	Rate      int64             `json:"rate,omitzero"`
	Processes int               `json:"processes"`
	Figures   map[Metric]Figure `json:"figures"`
	// Verdict is empty for a baseline, a control, and in a table whose timings are not ranked.
	Verdict Verdict `json:"verdict,omitempty"`
	// OtherStatements is at least how many statements other clients ran while the counters were watched.
	OtherStatements int64 `json:"other_statements,omitzero"`
}

// Value returns a metric's median, and whether there is one.
func (r Row) Value(metric Metric) (float64, bool) {
	figure, ok := r.Figures[metric]
	return figure.Median, ok && figure.Missing == ""
}

// Rows is the outcome of one experiment.
type Rows []Row

// Of returns a contender's rows.
func (rows Rows) Of(c contender.Contender) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Contender != c.Name })
}

// Row returns the row of a contender at its step and rate, or an empty one.
func (rows Rows) Row(c contender.Contender) Row {
	for _, row := range rows.Of(c) {
		if row.Step == c.Step && row.Rate == c.Rate {
			return row
		}
	}
	return Row{}
}

// Figure returns a metric of Row, and whether there is one.
func (rows Rows) Figure(c contender.Contender, metric Metric) (Figure, bool) {
	figure, ok := rows.Row(c).Figures[metric]
	return figure, ok && figure.Missing == ""
}

// Value returns the median of Figure.
func (rows Rows) Value(c contender.Contender, metric Metric) (float64, bool) {
	figure, ok := rows.Figure(c, metric)
	return figure.Median, ok
}
