package rig

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

//go:embed wsrep_sst_copy
var stateTransferScript []byte

// GaleraOptions describe a cluster. In the zero value each node has a server_id of its own.
type GaleraOptions struct {
	// SharedServerID gives all nodes one server_id, as many guides to Galera do.
	SharedServerID bool
	// Args go to each node after the rig's own, which they override.
	Args []string
}

// A Cluster is three MariaDB servers that Galera keeps in step. All of them take writes.
// A node that is stopped or killed joins the others again when it is started.
type Cluster struct {
	Nodes []*Server
}

// Galera returns a running cluster of the test's own, which is removed after the test.
func Galera(t testing.TB, options GaleraOptions) *Cluster {
	t.Helper()
	provider := galeraProvider(t)
	scripts := t.TempDir()
	must(t, os.WriteFile(filepath.Join(scripts, "wsrep_sst_copy"), stateTransferScript, 0o700)) //nolint:gosec // the servers run it
	cluster := &Cluster{}
	var peers []string
	for range 3 {
		group, transfer := reserveFor(t), reserveFor(t)
		args := []string{
			"--binlog-format=ROW",
			"--innodb-autoinc-lock-mode=2",
			"--wsrep-on=ON",
			"--wsrep-provider=" + provider,
			"--wsrep-cluster-address=gcomm://" + strings.Join(peers, ","), // with no peer, it starts a cluster
			"--wsrep-node-address=" + group.Addr(),
			"--wsrep-node-name=node" + strconv.Itoa(len(peers)+1),
			"--wsrep-sst-method=copy",
			// Galera's default is to listen on every interface.
			"--wsrep-provider-options=gcache.size=32M;gmcast.listen_addr=tcp://" + group.Addr() +
				";ist.recv_addr=" + transfer.Addr() + ";ist.recv_bind=127.0.0.1",
		}
		if options.SharedServerID {
			args = append(args, "--server-id=1")
		}
		peers = append(peers, group.Addr())
		cluster.Nodes = append(cluster.Nodes, Start(t, Options{MariaDB: true, Args: slices.Concat(args, options.Args), scripts: scripts}))
	}
	for _, node := range cluster.Nodes {
		if local, ok := node.host.(*processHost); ok {
			local.args = append(local.args, "--wsrep-cluster-address=gcomm://"+strings.Join(peers, ","))
		}
	}
	cluster.AwaitSynced(t, cluster.Nodes...)
	return cluster
}

func galeraProvider(t testing.TB) string {
	t.Helper()
	for _, dir := range []string{filepath.Join(cache, "galera"), "/usr/lib/galera"} {
		path := filepath.Join(dir, "libgalera_smm.so")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	MissingExtra(t, "Galera is not installed; make test installs it")
	return ""
}

func reserveFor(t testing.TB) *Port {
	t.Helper()
	port, err := ReservePort()
	must(t, err)
	t.Cleanup(func() { must(t, port.Release()) })
	return port
}

// Partition cuts a node off from the others, and waits until it refuses statements with error 1047.
// Clients still reach it. The others go on after some seconds, which AwaitSynced waits for.
func (c *Cluster) Partition(t testing.TB, node *Server) {
	t.Helper()
	setProviderOption(t, node, "gmcast.isolate=1")
	awaitStatus(t, node, "wsrep_ready", "OFF")
}

// Heal ends a node's partition, and waits until it has caught up.
func (c *Cluster) Heal(t testing.TB, node *Server) {
	t.Helper()
	setProviderOption(t, node, "gmcast.isolate=0")
	awaitStatus(t, node, "wsrep_ready", "ON")
	awaitStatus(t, node, "wsrep_local_state_comment", "Synced")
}

// Bootstrap forces a partitioned node to take writes on its own, with whatever data it has, as an
// admin does when the others are lost.
func (c *Cluster) Bootstrap(t testing.TB, node *Server) {
	t.Helper()
	setProviderOption(t, node, "pc.bootstrap=YES")
	c.AwaitSynced(t, node)
}

// AwaitSynced waits until the cluster consists of just these nodes, and each takes writes and has
// applied all that was committed before the call.
func (c *Cluster) AwaitSynced(t testing.TB, nodes ...*Server) {
	t.Helper()
	for _, node := range nodes {
		awaitStatus(t, node, "wsrep_cluster_size", strconv.Itoa(len(nodes)))
		awaitStatus(t, node, "wsrep_ready", "ON")
		awaitStatus(t, node, "wsrep_local_state_comment", "Synced")
		_, err := node.Admin.ExecContext(t.Context(), "SET STATEMENT wsrep_sync_wait = 1 FOR SELECT COUNT(*) FROM mysql.db")
		must(t, err)
	}
}

func setProviderOption(t testing.TB, node *Server, option string) {
	t.Helper()
	_, err := node.Admin.ExecContext(t.Context(), "SET GLOBAL wsrep_provider_options = ?", option)
	must(t, err)
}

func awaitStatus(t testing.TB, node *Server, name, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), startTimeout)
	defer cancel()
	for value := ""; ; time.Sleep(50 * time.Millisecond) {
		err := node.Admin.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE ?", name).Scan(new(string), &value)
		if value == want {
			return
		}
		if ctx.Err() != nil {
			t.Fatalf("%s on %s is %q, not %q: %v\n%s", name, node.Addr, value, want, err, node.host.log(t.Context()))
		}
	}
}
