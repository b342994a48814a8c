//go:build unix

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/doctor"
)

// runCommand returns what the idalloc command printed, and its exit code.
func runCommand(t *testing.T, dsn string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	command := exec.CommandContext(t.Context(), rig.Binary(t), append([]string{"--dsn", dsn}, args...)...)
	command.Stdout, command.Stderr = &out, &errOut
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return out.String(), errOut.String(), command.ProcessState.ExitCode()
}

func mustRunCommand(t *testing.T, dsn string, args ...string) {
	t.Helper()
	_, stderr, code := runCommand(t, dsn, args...)
	require.Zero(t, code, stderr)
}

// complaints returns doctor's warnings and dangers.
func complaints(t *testing.T, db *rig.Database, flags ...string) (found []doctor.Finding) {
	t.Helper()
	stdout, stderr, _ := runCommand(t, db.DSN, append([]string{"doctor", "--json"}, flags...)...)
	require.NoError(t, json.Unmarshal([]byte(stdout), &found), stderr)
	return slices.DeleteFunc(found, func(f doctor.Finding) bool { return f.Level == doctor.OK })
}

var (
	commandRemedy  = regexp.MustCompile("^run `idalloc ([^`]*)`")
	sqlRemedy      = regexp.MustCompile(`(?:on (\S+) )?run ((?:UPDATE|SET|SELECT) .*)`)
	waitRemedy     = regexp.MustCompile(`wait (\d+) h (\d+) min`)
	variableRemedy = regexp.MustCompile(`^set (.*) to (\w+)$`)
)

// followRemedies does what doctor says until the report is clean, and returns all that it complained of.
// Where a remedy offers a choice, choice picks from 0, the first, to 1, the last.
func followRemedies(t *testing.T, db *rig.Database, choice int, nodes ...*rig.Server) (history string) {
	t.Helper()
	var flags []string
	for range 12 {
		found := complaints(t, db, flags...)
		if len(found) == 0 {
			return history
		}
		history += fmt.Sprintf("%s %s: %s\n", found[0].Level, found[0].Check, found[0].Detail)
		choices := strings.Split(found[0].Remedy, ", or ")
		remedy := choices[choice*(len(choices)-1)]
		if match := commandRemedy.FindStringSubmatch(remedy); match != nil {
			mustRunCommand(t, db.DSN, strings.Fields(match[1])...)
		} else if match := sqlRemedy.FindStringSubmatch(remedy); match != nil {
			on := db.Admin
			if i := slices.IndexFunc(nodes, func(node *rig.Server) bool { return node.Addr == match[1] }); i >= 0 {
				on = nodes[i].Admin
			}
			on.MustExec(match[2])
		} else if match := variableRemedy.FindStringSubmatch(remedy); match != nil {
			for variable := range strings.SplitSeq(match[1], " and ") {
				db.Admin.MustExec("SET GLOBAL " + variable + " = " + match[2])
			}
		} else if match := waitRemedy.FindStringSubmatch(remedy); match != nil {
			db.Admin.MustExec("UPDATE id_worker SET `until` = `until` - ? * 3600 - ? * 60", match[1], match[2]) // as if that time had passed
		} else if strings.Contains(remedy, "--node") {
			for _, node := range nodes {
				flags = append(flags, "--node", node.Config().FormatDSN())
			}
		} else {
			require.Contains(t, remedy, "draw an ID", history)
			mustRunCommand(t, db.DSN, "next", "orders")
		}
	}
	t.Fatalf("the remedies lead to no clean report:\n%s", history)
	return history
}

func TestRemediesClearSemiSynchronousReplication(t *testing.T) {
	t.Parallel()
	options := rig.Replicable(false)
	options.Args = append(options.Args, "--plugin-load-add=semisync_source.so;semisync_replica.so", "--rpl-semi-sync-replica-enabled=ON")
	primary, replica := rig.Start(t, options), rig.Start(t, options)
	replica.Follow(t, primary)
	primary.Admin.MustExec("SET GLOBAL rpl_semi_sync_source_enabled = ON, GLOBAL rpl_semi_sync_source_timeout = 3600000")
	db := newDatabase(t, primary)
	mustRunCommand(t, db.DSN, "next", "orders")
	for choice := range 2 {
		db.Admin.MustExec("SET GLOBAL innodb_flush_log_at_trx_commit = 2, GLOBAL sync_binlog = 0; UPDATE id_server SET fence_enabled = FALSE")
		require.Contains(t, followRemedies(t, db, choice), "danger durability")
	}
	require.Zero(t, fences(t, db), "the remedies set off a fence")
	db.Admin.MustExec("UPDATE id_alloc SET failover_gap = 1 WHERE biz_tag = 'invoices'")
	require.Contains(t, followRemedies(t, db, 0), "failover gap")
	report, _, _ := runCommand(t, db.DSN, "doctor")
	require.Contains(t, report, "semi-synchronous replicas: 1")

	replica.CatchUp(t, primary)
	primary.Kill(t)
	replica.Promote(t)
	require.Contains(t, followRemedies(t, replica.Database(t, db.Name), 0), "last written to")
}

// requireRemediesClearAGroup leaves the group as it found it, with one primary.
func requireRemediesClearAGroup(t *testing.T, primary *rig.Server) {
	db := newDatabase(t, primary)
	require.Empty(t, complaints(t, db))
	primary.Admin.MustExec("SELECT group_replication_switch_to_multi_primary_mode()")
	// A member that has just joined can look like a replica for a while.
	awaitTrue(t, "the members' recovery to end", func() bool {
		db.Admin.MustExec("UPDATE id_alloc SET max_id = max_id + increment_by")
		return query[int64](t, db, "SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'") == 0
	})
	for _, choice := range []int{1, 0} {
		db.Admin.MustExec("UPDATE id_server SET fence_enabled = TRUE")
		require.Contains(t, followRemedies(t, db, choice), "danger replication: several members take writes")
	}
}
