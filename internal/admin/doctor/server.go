package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/movein/leaf"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

const (
	replicationCheck = "replication"
	switchFenceOn    = "run UPDATE id_server SET fence_enabled = TRUE"
)

func (d *doctor) checkRights(ctx context.Context, mysql mysqldb.Database) (granted bool, err error) {
	grants, err := missingGrants(ctx, mysql)
	if err != nil {
		return false, err
	}
	if len(grants) > 0 {
		d.add(Danger, "rights", "this user cannot draw IDs", "run "+strings.Join(grants, "; "))
		return false, nil
	}
	return true, nil
}

func (d *doctor) checkServer(ctx context.Context, mysql mysqldb.Database, server store.Server, nodes []*admindb.DB) error {
	tampered, err := readTampering(ctx, mysql)
	if err != nil {
		return err
	}
	for _, table := range tampered.NotInnoDB {
		d.add(Danger, "schema", table+" is not InnoDB, so a crash can lose its changes", "run ALTER TABLE "+table+" ENGINE = InnoDB")
	}
	for _, check := range slices.Sorted(maps.Keys(tampered.MissingChecks)) {
		d.add(Warning, "schema", fmt.Sprintf("id_alloc does not enforce the constraint %q", check),
			"drop it if it is there as NOT ENFORCED, and run ALTER TABLE id_alloc ADD "+tampered.MissingChecks[check])
	}
	if kind, err := mysql.Kind(ctx, leaf.UsualTable); err != nil {
		return err
	} else if kind == mysqldb.BaseTable {
		d.add(Warning, "schema", "leaf_alloc is a table of its own, so a sequence named after one of its tags repeats Leaf's IDs", "run `idalloc migrate --from-leaf`")
	}
	if err := mysqlstore.CheckProcedure(ctx, d.db.Store); errors.Is(err, mysqlstore.ErrOldProcedure) {
		d.add(Warning, "schema", err.Error(), mysqlstore.OldProcedureRemedy)
	} else if err != nil {
		return err
	}
	settings, err := mysql.Settings(ctx)
	if err != nil {
		return err
	}
	replication, err := readReplication(ctx, mysql)
	if err != nil {
		return err
	}
	d.checkDurability(settings, server)
	d.checkReplication(settings, replication, server)
	d.checkBinlog(settings, server)
	return d.checkNodes(ctx, settings, server, nodes)
}

func (d *doctor) checkDurability(settings mysqldb.Settings, server store.Server) {
	var lax []string
	// MariaDB's 3 flushes at commit too.
	if settings.FlushAtCommit != "1" && settings.FlushAtCommit != "3" {
		lax = append(lax, "innodb_flush_log_at_trx_commit")
	}
	if settings.Binlog && settings.SyncBinlog != "1" {
		lax = append(lax, "sync_binlog")
	}
	if len(lax) == 0 {
		d.add(OK, "durability", "each commit is flushed", "")
		return
	}
	remedy := "set " + strings.Join(lax, " and ") + " to 1"
	switch detail := "commits are not flushed, so a crash can lose reservations"; {
	case server.FenceEnabled:
		d.lossy = true
		d.add(Warning, "durability", detail+"; the fence skips ahead after each restart", remedy)
	case settings.Group || settings.OnGalera():
		d.add(Warning, "durability", detail+" if it takes all nodes at once", remedy)
	default:
		d.add(Danger, "durability", detail+", and the fence is off", remedy+", or "+switchFenceOn)
	}
}

func whyFence(server store.Server) string {
	switch {
	case server.Restored:
		return "id_server was restored from a dump"
	case server.OutOfStep:
		return "some sequences or workers have missed a fence, as on a replica that was once written to"
	}
	return "this is not the server, or the boot, that was last written to"
}

func (d *doctor) checkReplication(settings mysqldb.Settings, replication topology, server store.Server) {
	const check = replicationCheck
	switch {
	case settings.ReadOnly:
		d.add(Danger, check, "this server is read-only", "point the DSN at the primary")
	case replication.IsReplica:
		d.add(Danger, check, "this server takes writes while it replicates another, and two writable copies of id_alloc repeat IDs",
			"point the DSN at the primary and set read_only here, or give each server a database of its own, with odd and even IDs")
	case server.MayHaveLostWrites():
		d.add(Warning, check, whyFence(server)+": the next reservation fences",
			"check that the DSN names the one primary; then this ends when the first process comes to draw an ID")
	}
	asynchronous := replication.Replicas > 0
	switch {
	case settings.OnGalera():
		d.checkGalera(replication, server)
	case settings.Group:
		d.checkGroup(settings, replication, server)
	case !server.FenceEnabled:
		d.add(dangerIf(asynchronous), check, "the fence is off, so a failover that loses commits repeats IDs", switchFenceOn)
	case !replication.Known:
		d.add(Warning, check, "this user may not see whether there are replicas", "run doctor once as a user with PROCESS and REPLICATION CLIENT")
	case asynchronous && settings.SemiSync:
		d.otherwise(check, fmt.Sprintf("semi-synchronous replicas: %d; the fence covers what a failover loses after a timeout", replication.Replicas))
	case asynchronous:
		d.lossy = true
		d.otherwise(check, fmt.Sprintf("asynchronous replicas: %d; the fence covers what a failover loses", replication.Replicas))
	default:
		d.otherwise(check, "no replica is connected")
	}
}

func (d *doctor) checkBinlog(settings mysqldb.Settings, server store.Server) {
	switch {
	case !settings.Binlog:
		d.add(OK, "binlog format", "the binary log is off", "")
	case settings.BinlogFormat == "STATEMENT":
		d.add(dangerIf(server.FenceEnabled), "binlog format", "STATEMENT, under which replicas do not replay reservations as they ran here", "set binlog_format to ROW")
	default:
		d.add(OK, "binlog format", settings.BinlogFormat, "")
	}
}
