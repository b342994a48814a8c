package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Experiments lists the names that Options.Only takes, in the order in which they run.
var Experiments = []string{"pressure", "latency", "inserts", "shards", "price", "outage"}

// The limits on Options.
const (
	MaxRate      = 1_000_000_000
	MaxProcesses = 1_000_000
	maxOutage    = 30 * 24 * time.Hour
	maxRTT       = 200 * time.Millisecond
	minRows      = 1_000
	MaxRows      = 2_000_000
	// MaxSimulated keeps the connections of a run well inside MySQL's default limit of 151.
	MaxSimulated = 16
)

// Options say what to measure, and for which workload to advise.
type Options struct {
	// Rate is the IDs a second that all Processes need together.
	Rate      int64 `json:"rate"`
	Processes int   `json:"processes"`
	// Outage is how long the buffers should last without the database.
	Outage time.Duration `json:"outage_ns"`
	// RTT is added to each round trip in the latency experiment.
	RTT time.Duration `json:"rtt_ns"`
	// Rows is the size of each table whose pages are counted.
	Rows  int  `json:"rows"`
	Quick bool `json:"quick"`
	// Only names the experiments to run; empty is all of them.
	Only []string `json:"only,omitempty"`
	// AllowSetGlobal lets the run switch on InnoDB metrics while it lasts.
	AllowSetGlobal bool `json:"allow_set_global"`
	// SmallPool, if set, is a second server. The inserts experiment fills its buffer pool, and goes on inserting.
	SmallPool *mysql.Config `json:"-"`
}

// Defaults returns the options of a run with no flags, or with --quick alone.
func Defaults(quick bool) Options {
	options := Options{Rate: 10_000, Processes: 8, Outage: 10 * time.Minute, Rows: 50_000, Quick: quick}
	if quick {
		options.Rows = 5_000
	}
	return options
}

// Validate names the first option that is out of range by its flag.
func (o Options) Validate(onMySQL bool) error {
	switch {
	case o.Rate < 1 || o.Rate > MaxRate:
		return fmt.Errorf("--rate is %d: give the IDs a second of all processes together, from 1 to %d", o.Rate, MaxRate)
	case o.Processes < 1 || o.Processes > MaxProcesses:
		return fmt.Errorf("--processes is %d: give 1 to %d", o.Processes, MaxProcesses)
	case o.Outage < 0 || o.Outage > maxOutage:
		return fmt.Errorf("--outage is %s: give 0s to %.0fh", o.Outage, maxOutage.Hours())
	case o.RTT < 0 || o.RTT > maxRTT:
		return fmt.Errorf("--rtt is %s: give 0s to %s", o.RTT, maxRTT)
	case o.RTT > 0 && !onMySQL:
		return errors.New("--rtt delays connections, and SQLite has none: give a MySQL DSN or leave it out")
	case o.SmallPool != nil && !o.wants("inserts"):
		return errors.New("--small-pool-dsn is for the inserts experiment: add inserts to --only")
	case o.Rows < minRows || o.Rows > MaxRows:
		return fmt.Errorf("--rows is %d: give %d to %d", o.Rows, minRows, MaxRows)
	}
	for _, name := range o.Only {
		if !slices.Contains(Experiments, name) {
			return fmt.Errorf("--only names %q: choose from %s", name, strings.Join(Experiments, ", "))
		}
	}
	return nil
}

func (o Options) wants(experiment string) bool {
	return len(o.Only) == 0 || slices.Contains(o.Only, experiment)
}

// ProcessRate is one process's share of Rate.
func (o Options) ProcessRate() float64 { return float64(o.Rate) / float64(o.Processes) }

// Method is how the options translate into runs.
type Method struct {
	// Processes is how many are simulated, each with its own connections.
	Processes int `json:"processes"`
	Repeats   int `json:"repeats"`
	// Rounds takes the place of Repeats where timings get verdicts.
	Rounds int `json:"rounds"`
	// Window is how long a throughput run is timed, after its warm-up.
	Window time.Duration `json:"window_ns"`
	// OfferedRate is the calls a second that the latency experiment makes, LatencyCalls times a run.
	OfferedRate  int `json:"offered_rate"`
	LatencyCalls int `json:"latency_calls"`
	// ArrivalRate is the rows a second that arrive at the tables whose pages are counted.
	ArrivalRate int64 `json:"arrival_rate"`
	// ShardRows is how many keys are dealt to the shards, and SmallPoolRows how many outgrow the small pool.
	ShardRows     int `json:"shard_rows"`
	SmallPoolRows int `json:"small_pool_rows,omitzero"`
	// TieMargin is the least by which the ranges of two ranked timings lie apart, however well the control agrees.
	TieMargin float64 `json:"tie_margin"`
}

func (o Options) method() Method {
	m := Method{Processes: min(o.Processes, MaxSimulated), Repeats: 3, Rounds: 7, Window: 200 * time.Millisecond,
		ArrivalRate: min(o.Rate, HighRate), ShardRows: 100 * ManyShards.Shards, TieMargin: 0.05}
	// Below 1,000 calls there is no p99.9.
	m.OfferedRate = int(min(max(o.ProcessRate(), 1_250), 20_000))
	m.LatencyCalls = m.OfferedRate * 4 / 5
	if o.Quick {
		m.Rounds, m.Window, m.ShardRows, m.TieMargin = LeastRounds, 30*time.Millisecond, 20*ManyShards.Shards, 0.2
	}
	return m
}
