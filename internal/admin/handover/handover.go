// Package handover lets a replica take over in a planned switchover, with no fence.
package handover

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// A Result is the outcome of [Run].
type Result struct {
	// Server is the new server's identity, as id_server has it.
	Server string `json:"server"`
	// FenceEnabled is false if nothing had to be handed over, because no server would fence.
	FenceEnabled bool `json:"fence_enabled"`
	// Written is false if id_server named the new server already. That is so after an earlier
	// handover, but also after a failover away from that server which nothing has fenced yet.
	Written bool `json:"written"`
}

const arrivalPoll = 50 * time.Millisecond

// A party is one of the two servers of a handover.
type party struct {
	db       *admindb.DB
	settings mysqldb.Settings
	server   store.Server
}

func (p party) String() string { return mysqldb.HostOf(p.db) }

// Run lets a replica take over from its read-only primary with no fence. It writes the
// replica's identity into id_server on the primary, and waits until that has arrived.
//
// Replication is ordered, so a server that has this write has every reservation before it. No
// reservation can follow it on the primary, which id_server no longer names. Any server that
// lacks the write, or that it does not name, fences as usual. So no failure here repeats an ID.
//
// It can be run again, and then only waits.
func Run(ctx context.Context, from, to *admindb.DB, timeout time.Duration) (Result, error) {
	primary, err := meet(ctx, from)
	if err != nil {
		return Result{}, err
	}
	replica, err := meet(ctx, to)
	if err != nil {
		return Result{}, err
	}
	if err := requireReplica(ctx, primary, replica); err != nil {
		return Result{}, err
	}
	if !primary.settings.ReadOnly {
		return Result{}, fmt.Errorf("%s still takes writes: run SET GLOBAL read_only = ON there first, and leave super_read_only for afterwards", primary)
	}
	handover := Result{Server: replica.server.Answering, FenceEnabled: primary.server.FenceEnabled}
	if !handover.FenceEnabled {
		return handover, nil
	}
	if handover.Written = primary.server.LastWritten != handover.Server; handover.Written {
		if err := writeSuccessor(ctx, primary, handover.Server); err != nil {
			return Result{}, err
		}
	}
	return handover, awaitArrival(ctx, primary, replica, timeout)
}

func meet(ctx context.Context, db *admindb.DB) (party, error) {
	settings, err := mysqldb.SettingsOf(ctx, db)
	if err != nil {
		return party{}, err
	}
	server, err := db.Server(ctx)
	if err != nil {
		// The usual remedy for missing tables, to migrate, would be wrong on a replica.
		if mysqlerr.Is(err, mysqlerr.UnknownDatabase, mysqlerr.UnknownTable) {
			return party{}, fmt.Errorf("%s lacks idalloc's tables (%w): give the primary with --dsn and its replica with --to, each with the database's name", db.Address(), mysqlerr.Answer(err))
		}
		return party{}, fmt.Errorf("%s: %w", mysqldb.HostOf(db), err)
	}
	return party{db, settings, server}, nil
}

func requireReplica(ctx context.Context, primary, replica party) error {
	switch {
	case replica.server.Installation != primary.server.Installation:
		return fmt.Errorf("%s is not a replica of %s: its tables were made on their own; check --to", replica.db.Address(), primary.db.Address())
	case replica.server.Answering == primary.server.Answering:
		return fmt.Errorf("%s and %s are one server, or share a server_id: give each server's own address, and each its own server_id", primary, replica)
	case primary.settings.OnGalera() && replica.settings.Galera.Cluster == primary.settings.Galera.Cluster:
		return nil
	}
	mysql, _ := mysqldb.Of(replica.db)
	channels, err := mysql.Channels(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", replica, err)
	}
	switch i := slices.IndexFunc(channels, func(c mysqldb.Channel) bool { return c.From(primary.settings) }); {
	case i < 0:
		return fmt.Errorf("%s is not a replica of %s: give the old primary with --dsn, and with --to a server that replicates straight from it", replica, primary)
	case !channels[i].Receiving || !channels[i].Applying:
		return fmt.Errorf("%s is not replicating from %s at present: run START REPLICA there, and hand over before you promote it", replica, primary)
	case replica.settings.Reorders:
		return fmt.Errorf("%s may apply the handover before earlier reservations: set replica_preserve_commit_order = ON there", replica)
	case replica.server.Fences > primary.server.Fences:
		return fmt.Errorf("%s has been fenced on its own, so processes have written to both servers: rebuild it from %s, and keep it read-only", replica, primary)
	}
	return nil
}

func writeSuccessor(ctx context.Context, primary party, successor string) error {
	var written bool
	var err error
	if primary.server.Foreign() && !primary.server.MayHaveLostWrites() {
		// Its identity has changed and nothing is lost, so this only brings id_server up to date.
		_, err = primary.db.Fence(ctx, store.Fence{})
	}
	if err == nil {
		written, err = nameSuccessor(ctx, primary.db, successor)
	}
	switch {
	case mysqlerr.Is(err, mysqlerr.OptionPrevents) && primary.settings.SuperReadOnly:
		return fmt.Errorf("%s has super_read_only on, and the handover is a write there: run SET GLOBAL super_read_only = OFF, which leaves read_only on, and set it again afterwards", primary)
	case mysqlerr.Is(err, mysqlerr.OptionPrevents):
		return fmt.Errorf("this user may not write on %s while it is read-only: use one with CONNECTION_ADMIN (on MariaDB, READ_ONLY ADMIN)", primary)
	case err != nil:
		return fmt.Errorf("%s: %w", primary, err)
	case !written:
		return fmt.Errorf("%s is not the server that was last written to, or was restored, so it may lack reservations or has handed over to another: promote without a handover, and let the fence skip ahead", primary)
	}
	return nil
}

func awaitArrival(ctx context.Context, primary, replica party, timeout time.Duration) error {
	const meanwhile = "run this again, since the replica fences if it is promoted without it"
	deadline := time.After(timeout)
	for {
		server, err := replica.db.Server(ctx)
		switch {
		case err != nil:
			return fmt.Errorf("the handover is written on %s, but cannot be read on %s (%w): %s", primary, replica, err, meanwhile)
		case server.Answering != replica.server.Answering:
			return fmt.Errorf("%s has restarted or changed its durability during the handover: it fences when it is promoted", replica)
		// A replica that lags may name itself from an earlier time as primary. It then has fewer fences.
		case server.LastWritten == server.Answering && server.Fences >= primary.server.Fences:
			return nil
		}
		select {
		case <-time.After(arrivalPoll):
		case <-deadline:
			return fmt.Errorf("the handover is written on %s, but has not reached %s within %v: %s", primary, replica, timeout, meanwhile)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// nameSuccessor names another server as the one last written to, and reports whether it did. It does so
// only on the server that is named now: anywhere else a fence is due, which the write would call off.
// The mark goes along for a successor that was seeded from a dump, and has had every write since.
func nameSuccessor(ctx context.Context, db *admindb.DB, successor string) (bool, error) {
	return db.Write(ctx, db.DB(), "UPDATE id_server SET server = ?, mark = "+store.IntactMark+
		" WHERE id = 1 AND mark = "+store.IntactMark+" AND server = "+db.Dialect().Identity, successor)
}
