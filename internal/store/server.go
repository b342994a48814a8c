package store

import (
	"errors"
	"strings"
)

// IntactMark is the value of id_server.mark, as SQL. A FLOAT holds it exactly, and so do
// replication and a rebuild of the table. A dump prints six digits, and restores 16777200.
const IntactMark = "16777215"

// Server is the row of id_server, with what the server says of itself.
//
// A server's identity is its name, which is its server_uuid or MariaDB's server_id.
// If it does not flush each commit, a slash and a mark of its boot follow, since a
// restart can then lose reservations just as a failover can.
type Server struct {
	Installation int64
	// LastWritten is the identity of the server that took the last writes, and
	// Answering that of the one which answered this read.
	LastWritten, Answering string
	FenceEnabled           bool
	Fences                 int64
	FencedAt               int64 // Unix seconds; 0 for never

	// Boot is the name and start time of the server last written to, as recorded
	// when Fences was BootFences. AnsweringBoot is the same of the server that
	// answered. Each is empty if it is not known.
	Boot, AnsweringBoot string
	BootFences          int64

	// Restored says that the row came out of a dump: its mark is not [IntactMark].
	Restored bool
	// Epoch counts the fences that have written it into every sequence and worker.
	Epoch int64
	// OutOfStep says that a sequence or worker has another epoch, so it has missed a fence or
	// id_server has. Only a search of those tables tells, and most reads leave it false.
	OutOfStep bool
	// ReadOnly is the server's read_only, which does not stop a user with enough rights.
	ReadOnly bool
	// Skipped is the sum of each [Fence.Skip] that was for all sequences, and SkippedAt the Unix second of the last.
	Skipped, SkippedAt int64

	// Site is the database's place among several that issue IDs.
	Site Site
}

// ErrReadOnly is the [ErrWrongNode] of a server that is read-only, though it would take this user's writes.
var ErrReadOnly = Mark(errors.New("the server is read-only, so idalloc does not write there; point the DSN at the primary"), ErrWrongNode)

// Foreign reports whether writes wait for a fence. That may have nothing to skip: see [Server.MayHaveLostWrites].
func (s Server) Foreign() bool {
	return s.FenceEnabled && (s.LastWritten != s.Answering || s.Restored || s.OutOfStep)
}

// MayHaveLostWrites reports whether a fence is due that moves every sequence and worker.
func (s Server) MayHaveLostWrites() bool {
	return s.Foreign() && (s.Restored || s.OutOfStep || !s.SameBoot())
}

// Refusal returns why no write may land on the server now, or nil.
func (s Server) Refusal() error {
	switch {
	case s.FenceEnabled && s.ReadOnly:
		return ErrReadOnly
	case s.Foreign():
		return ErrOtherServer
	}
	return nil
}

// SameBoot reports whether the server that answers has been running ever since it
// took the last writes. Then it has lost none, even if its identity has changed.
// That happens when durability is changed at run time, and after each 16 million
// calls of UUID_SHORT(), from which the identity takes the boot.
func (s Server) SameBoot() bool {
	return s.BootRecorded() && serverName(s.LastWritten) == serverName(s.Answering)
}

// BootRecorded reports whether the record of the boot is that of the server which
// answers. A fence that cannot read the boot leaves the record alone, so the record
// is void after a fence that it does not count.
func (s Server) BootRecorded() bool {
	return s.Boot != "" && s.Boot == s.AnsweringBoot && s.BootFences == s.Fences
}

func serverName(identity string) string {
	name, _, _ := strings.Cut(identity, "/")
	return name
}
