package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/store"
)

var errNoGalera = errors.New("--node is for the nodes of a Galera cluster, and this database is on none: leave it out")

// checkGalera cannot tell how many nodes idalloc is sent to, since all of them take writes.
func (d *doctor) checkGalera(replication topology, server store.Server) {
	const remedy = "send all of idalloc's connections to one node at a time, then " + switchFenceOn
	switch {
	case server.FenceEnabled:
		d.lossy = d.lossy || replication.Replicas > 0
		d.otherwise(replicationCheck, "Galera; keep idalloc's connections on one node at a time, since each change of node fences")
	case replication.Replicas > 0:
		d.add(Danger, replicationCheck, "the fence is off, so a failover to this cluster's asynchronous replica repeats IDs", remedy)
	default:
		d.add(Warning, replicationCheck, "the fence is off, so a forced bootstrap from a stale node repeats IDs unless `idalloc fence` comes first", remedy)
	}
}

func (d *doctor) checkGroup(settings mysqldb.Settings, replication topology, server store.Server) {
	const singlePrimary = "run SELECT group_replication_switch_to_single_primary_mode(@@server_uuid)"
	switch {
	case settings.MultiPrimary && server.FenceEnabled:
		d.add(Danger, replicationCheck, "several members take writes, and each change of member sets off the fence",
			singlePrimary+", or run UPDATE id_server SET fence_enabled = FALSE")
	case server.FenceEnabled:
		d.otherwise(replicationCheck, "Group Replication, which loses no commit in a failover")
	case replication.Replicas > 0:
		// This is no danger, because a member that is catching up looks the same.
		d.add(Warning, replicationCheck, "the fence is off, so a failover to a replica outside the group repeats IDs", switchFenceOn)
	default:
		d.otherwise(replicationCheck, "Group Replication with the fence off; after forcing a quorum, run `idalloc fence`")
	}
}

// A node is a member of a Galera cluster.
type node struct {
	address string
	mysqldb.Settings
}

// checkNodes demands a server_id of its own for each node of a MariaDB Galera cluster. The fence
// knows a MariaDB server by that number alone. If a stale node is forced to start a new cluster
// under the number of the node last written to, nothing fences, and the lost reservations repeat.
func (d *doctor) checkNodes(ctx context.Context, own mysqldb.Settings, server store.Server, others []*admindb.DB) error {
	const check = "server_id"
	if !own.OnGalera() && len(others) > 0 {
		return errNoGalera
	}
	nodes, err := distinctNodes(ctx, node{mysqldb.HostOf(d.db), own}, others)
	if err != nil || !own.OnGalera() || own.UUID != "" || !server.FenceEnabled && len(others) == 0 {
		return err
	}
	for i, n := range nodes {
		if first := holderOf(n.ServerID, nodes); first < i {
			nodes[i].ServerID = unusedServerID(nodes)
			d.add(dangerIf(server.FenceEnabled), check,
				fmt.Sprintf("%s shares server_id %s with %s, so a forced bootstrap from a stale node repeats IDs", n.address, n.ServerID, nodes[first].address),
				fmt.Sprintf("give it a number that no other server has, in its configuration file and at once: on %s run SET GLOBAL server_id = %s", n.address, nodes[i].ServerID))
		}
	}
	if unseen := own.Galera.Size - len(nodes); unseen > 0 {
		d.add(Warning, check, fmt.Sprintf("each node needs its own, or a forced bootstrap from a stale node repeats IDs; %d of %d nodes were not checked", unseen, own.Galera.Size),
			"run doctor with --node DSN for each other node")
	}
	d.otherwise(check, fmt.Sprintf("each node has its own (%d checked)", len(nodes)))
	return nil
}

// distinctNodes returns own and then the others. A node that has two addresses, as behind a proxy, counts once.
func distinctNodes(ctx context.Context, own node, others []*admindb.DB) ([]node, error) {
	nodes := []node{own}
	for _, other := range others {
		settings, err := mysqldb.SettingsOf(ctx, other)
		if err != nil {
			return nil, err
		}
		if settings.Galera.Cluster != own.Galera.Cluster {
			return nil, fmt.Errorf("%s is no node of the cluster that %s is in: check --node", mysqldb.HostOf(other), own.address)
		}
		if !slices.ContainsFunc(nodes, func(n node) bool { return n.Galera.Node == settings.Galera.Node }) {
			nodes = append(nodes, node{mysqldb.HostOf(other), settings})
		}
	}
	return nodes, nil
}

func holderOf(serverID string, nodes []node) int {
	return slices.IndexFunc(nodes, func(n node) bool { return n.ServerID == serverID })
}

func unusedServerID(nodes []node) string {
	id := 1
	for holderOf(strconv.Itoa(id), nodes) >= 0 {
		id++
	}
	return strconv.Itoa(id)
}
