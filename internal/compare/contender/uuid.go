package contender

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// The UUIDs come from google/uuid.
var (
	UUID4Text   = Contender{Name: "uuid4_char36", Title: "UUIDv4, CHAR(36)", Key: scratch.Char36, prepare: local(uuids(uuid.NewRandom))}
	UUID4Binary = Contender{Name: "uuid4_binary16", Title: "UUIDv4, BINARY(16)", Key: scratch.Binary16, prepare: local(uuids(uuid.NewRandom))}
	UUID7       = Contender{Name: "uuid7_binary16", Title: "UUIDv7, BINARY(16)", Key: scratch.Binary16, prepare: local(uuids(uuid.NewV7)), restamp: restampV7}
)

// restampV7 writes the time as google/uuid does: milliseconds, the version, and the rest in units of 256 ns.
func restampV7(id ledger.ID, at time.Time) ledger.ID {
	id.High = uint64(at.UnixMilli())<<16 | 7<<12 | uint64(at.Nanosecond()%1e6)>>8
	return id
}

func uuids(generate func() (uuid.UUID, error)) Source {
	return func(context.Context) (ledger.ID, error) {
		id, err := generate()
		return ledger.ID{High: binary.BigEndian.Uint64(id[:8]), Low: binary.BigEndian.Uint64(id[8:])}, err
	}
}
