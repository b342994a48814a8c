package httpstore

import (
	"cmp"
	"database/sql"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// The wire format. Clients and servers of different releases meet, so nothing
// here may be renamed, and none of it follows the store's own structs.

// A Call is a route that takes a Request and answers a Reply, both as JSON.
type Call[Request, Reply any] struct{ Path string }

// The calls. Each is a POST, and may be repeated on any server.
var (
	Check        = Call[Empty, CheckReply]{"/v1/store/check"}
	Get          = Call[GetRequest, Row]{"/v1/store/get"}
	Peek         = Call[GetRequest, PeekReply]{"/v1/store/peek"}
	GetMany      = Call[Names, Rows]{"/v1/store/get_many"}
	ListNames    = Call[NamesRequest, Names]{"/v1/store/names"}
	Advance      = Call[AdvanceRequest, AdvanceReply]{"/v1/store/advance"}
	Swap         = Call[SwapRequest, SwapReply]{"/v1/store/swap"}
	GetWorker    = Call[WorkerRequest, WorkerReply]{"/v1/store/worker"}
	OldestWorker = Call[Empty, WorkerReply]{"/v1/store/oldest_worker"}
	SwapWorker   = Call[SwapWorkerRequest, SwapWorkerReply]{"/v1/store/swap_worker"}
	Fence        = Call[FenceRequest, FenceReply]{"/v1/store/fence"}
)

// Failure is the body of every answer but 200.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// The codes on which a client acts. It goes by them and not by the status, since
// a proxy's 404 says nothing about a sequence.
const (
	CodeNotFound     = "not_found"
	CodeInvalid      = "invalid_sequence"
	CodeOtherServer  = "other_server"
	CodeBusy         = "busy"
	CodeRefused      = "refused"
	CodeSetup        = "setup"
	CodeUnauthorized = "unauthorized"
)

// The bodies of the calls, which the server's OpenAPI file describes.
type (
	Empty      struct{}
	CheckReply struct {
		Installation int64 `json:"installation,string"`
	}
	GetRequest struct {
		BizTag string `json:"biz_tag"`
	}
	PeekReply struct {
		Row    Row  `json:"row"`
		Locked bool `json:"locked"`
	}
	NamesRequest struct {
		Prefix string `json:"prefix"`
	}
	Names struct {
		BizTags []string `json:"biz_tags"`
	}
	Rows struct {
		Rows []Row `json:"rows"`
	}
	AdvanceRequest struct {
		Row     Row   `json:"row"`
		Count   int64 `json:"count,string"`
		Lowest  int64 `json:"lowest,string"`
		Highest int64 `json:"highest,string"`
	}
	AdvanceReply struct {
		Matched bool  `json:"matched"`
		MaxID   int64 `json:"max_id,string"`
	}
	SwapRequest struct {
		Row  Row     `json:"row"`
		Next Counter `json:"next"`
	}
	SwapReply struct {
		Matched bool `json:"matched"`
	}
	WorkerRequest struct {
		Worker int64 `json:"worker"`
	}
	WorkerReply struct {
		Row    Worker `json:"row"`
		UnixMs int64  `json:"unix_ms"`
	}
	SwapWorkerRequest struct {
		Row        Worker `json:"row"`
		Next       Lease  `json:"next"`
		ReleaseKey string `json:"release_key,omitempty"`
	}
	SwapWorkerReply struct {
		Matched    bool   `json:"matched"`
		ReleaseKey string `json:"release_key,omitempty"`
	}
	FenceRequest struct {
		Rewound *Rewound `json:"rewound,omitempty"`
	}
	Rewound struct {
		Worker int64 `json:"worker"`
		Until  int64 `json:"until"`
	}
	FenceReply struct {
		Applied bool `json:"applied"`
	}
)

// Counter is the part of a row that reserving changes.
type Counter struct {
	MaxID       int64  `json:"max_id,string"`
	HighWater   *int64 `json:"high_water,string"`
	Generation  int64  `json:"generation,string"`
	HadFallback bool   `json:"had_fallback"`
}

// CounterOf returns a row's counter.
func CounterOf(row sequence.Row) Counter {
	return Counter{MaxID: row.MaxID, HighWater: pointer(row.HighWater), Generation: row.Generation, HadFallback: row.HadFallback}
}

// Onto returns the row with this counter.
func (c Counter) Onto(row sequence.Row) sequence.Row {
	row.MaxID, row.HighWater, row.Generation, row.HadFallback = c.MaxID, nullable(c.HighWater), c.Generation, c.HadFallback
	return row
}

// Row is a row of id_alloc.
type Row struct {
	BizTag      string `json:"biz_tag"`
	Step        int64  `json:"step,string"`
	MaxStep     int64  `json:"max_step,string"`
	IncrementBy int64  `json:"increment_by,string"`
	MinValue    *int64 `json:"min_value,string"`
	MaxValue    *int64 `json:"max_value,string"`
	Cycle       bool   `json:"cycle"`
	Fallback    string `json:"fallback"`
	FailoverGap *int64 `json:"failover_gap,string"`
	Counter
	// Only replies have these.
	Kind      string `json:"kind,omitempty"`
	ColumnMin *int64 `json:"column_min,string,omitempty"`
	ColumnMax *int64 `json:"column_max,string,omitempty"`
	Cover     int64  `json:"cover,string,omitempty"`
}

// ReplyOf returns a row as a server sends it.
func ReplyOf(row sequence.Row) Row {
	reply := RowOf(row)
	reply.Cover = row.Cover
	if reply.ColumnMin, reply.ColumnMax = pointer(row.ColumnMin), pointer(row.ColumnMax); row.ByTime() {
		reply.Kind = string(row.Kind)
	}
	return reply
}

// Replied is the inverse of [ReplyOf].
func (r Row) Replied() sequence.Row {
	row := r.Stored()
	row.Cover = r.Cover
	row.Kind, row.ColumnMin, row.ColumnMax = cmp.Or(sequence.Kind(r.Kind), sequence.KindSegments), nullable(r.ColumnMin), nullable(r.ColumnMax)
	return row
}

// RowOf returns a row as a client sends it.
func RowOf(row sequence.Row) Row {
	return Row{
		BizTag: row.Name, Step: row.Step, MaxStep: row.MaxStep, IncrementBy: row.IncrementBy,
		MinValue: pointer(row.MinValue), MaxValue: pointer(row.MaxValue), Cycle: row.Cycle,
		Fallback: string(row.Fallback), FailoverGap: pointer(row.FailoverGap), Counter: CounterOf(row),
	}
}

// Stored is the inverse of [RowOf]. It has no kind, so a write does not test that.
func (r Row) Stored() sequence.Row {
	return r.Onto(sequence.Row{Name: r.BizTag, Definition: sequence.Definition{
		Step: r.Step, MaxStep: r.MaxStep, IncrementBy: r.IncrementBy,
		MinValue: nullable(r.MinValue), MaxValue: nullable(r.MaxValue), Cycle: r.Cycle,
		Fallback: sequence.Fallback(r.Fallback), FailoverGap: nullable(r.FailoverGap),
	}})
}

// Lease is the part of a worker's row that changes.
type Lease struct {
	Until  int64  `json:"until"`
	Token  int64  `json:"token,string"`
	Holder string `json:"holder"`
}

// Worker is a row of id_worker.
type Worker struct {
	Worker int64 `json:"worker"`
	Lease
}

// WorkerOf returns a worker's wire form.
func WorkerOf(worker store.Worker) Worker {
	return Worker{Worker: worker.ID, Lease: Lease{Until: worker.Until, Token: worker.Token, Holder: worker.Holder}}
}

// Stored is the inverse of [WorkerOf].
func (w Worker) Stored() store.Worker {
	return store.Worker{ID: w.Worker, Until: w.Until, Token: w.Token, Holder: w.Holder}
}

func pointer(value sql.NullInt64) *int64 {
	if !value.Valid {
		return nil
	}
	return &value.Int64
}

func nullable(value *int64) sql.NullInt64 {
	if value == nil {
		return sql.NullInt64{}
	}
	return sequence.Int(*value)
}
