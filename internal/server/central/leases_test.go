package central_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/lease"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// A team calls a server of its own with a token that lacks "*".
type team struct {
	central.Client
	t *testing.T
}

func newTeam(t *testing.T, db store.Store, name string) team {
	list, err := tokens.Parse("- {name: " + name + ", token: secret, sequences: [own/*], rights: [remote]}")
	require.NoError(t, err)
	return team{central.Client{Service: central.New(db), Token: list.Find(tokens.DigestOf("secret"))}, t}
}

func (c team) read(worker int64) store.Worker {
	reply, err := c.Worker(c.t.Context(), httpstore.WorkerRequest{Worker: worker})
	require.NoError(c.t, err)
	return reply.Row.Stored()
}

func (c team) write(worker, until, token int64, key string) (httpstore.SwapWorkerReply, error) {
	return c.SwapWorker(c.t.Context(), httpstore.SwapWorkerRequest{
		Row: httpstore.WorkerOf(c.read(worker)), Next: httpstore.Lease{Until: until, Token: token, Holder: "host:1"}, ReleaseKey: key,
	})
}

func (c team) mustWrite(worker, until, token int64, key string) string {
	c.t.Helper()
	reply, err := c.write(worker, until, token, key)
	require.NoError(c.t, err)
	require.True(c.t, reply.Matched)
	return reply.ReleaseKey
}

func (c team) cannotWrite(worker, until, token int64, key string) {
	c.t.Helper()
	reply, err := c.write(worker, until, token, key)
	require.NoError(c.t, err)
	require.False(c.t, reply.Matched)
}

// besideAHolder runs test with the team's view of an embedded process's lease. No fence may come of it.
func besideAHolder(t *testing.T, test func(hr team, holder *lease.Keeper, seen store.Worker)) {
	faketime.Test(t, func(t *testing.T) {
		_, db, before := planted(plain)
		hr, holder := newTeam(t, db, "hr"), lease.NewKeeper(db, nil, servertest.Quiet)
		require.NoError(t, holder.Upkeep(t.Context(), 1))
		test(hr, holder, hr.read(holder.Status().Worker))
		require.Equal(t, before, stored(t, db))
	})
}

func TestTeamCannotReportAnothersReleaseAsALoss(t *testing.T) {
	besideAHolder(t, func(hr team, holder *lease.Keeper, seen store.Worker) {
		hr.mustWrite(seen.ID, seen.Until+1, seen.Token, "")
		holder.Close(hr.t.Context())
		reply, err := hr.Fence(hr.t.Context(), httpstore.FenceRequest{Rewound: &httpstore.Rewound{Worker: seen.ID, Until: seen.Until + 1}})
		require.NoError(hr.t, err)
		require.False(hr.t, reply.Applied)
	})
}

func TestTeamCannotReleaseWhatAnotherHasRenewed(t *testing.T) {
	besideAHolder(t, func(hr team, holder *lease.Keeper, seen store.Worker) {
		hr.mustWrite(seen.ID, seen.Until+1, 5, "")
		key := hr.mustWrite(seen.ID, seen.Until+9000, seen.Token, "")
		require.NoError(hr.t, holder.Upkeep(hr.t.Context(), 1))
		hr.mustWrite(seen.ID, seen.Until+1, 0, key)
		if held := holder.Status(); held.Worker == seen.ID {
			require.LessOrEqual(hr.t, held.Until.Unix(), hr.read(seen.ID).Until, "the next lease would overlap")
		}
		require.NoError(hr.t, holder.Upkeep(hr.t.Context(), 1))
	})
}

func TestTeamCanOnlyTakeARowThatItDoesNotHold(t *testing.T) {
	db, until := memstore.New(1), time.Now().Unix()+7200
	hr, hrElsewhere, shop := newTeam(t, db, "hr"), newTeam(t, db, "hr"), newTeam(t, db, "shop")
	hr.mustWrite(7, until, 55, "")
	require.Equal(t, store.Worker{ID: 7, Until: until, Token: 55, Holder: `"hr" host:1`}, hrElsewhere.read(7))
	require.NotContains(t, []int64{0, 55}, shop.read(7).Token)
	shop.cannotWrite(7, until, 66, "")

	hrElsewhere.mustWrite(7, until, 0, "")
	hr.cannotWrite(7, until, 55, "") // which would make its key good again
	shop.mustWrite(7, until+1, 66, "")

	db.Edit(func(state *memstore.State) {
		for i := range state.Workers {
			state.Workers[i].Token = 77
		}
	})
	oldest, err := hr.OldestWorker(t.Context(), httpstore.Empty{})
	require.NoError(t, err)
	require.NotContains(t, []int64{0, 77}, oldest.Row.Token)
}

// A release whose answer is lost may have lowered the row. Used again, its key
// would undo a take that another server vouches for.
func TestKeyReleasesOnce(t *testing.T) {
	db, until := memstore.New(1), time.Now().Unix()+7200
	hr := newTeam(t, db, "hr")
	key := hr.mustWrite(7, until, 55, "")
	db.Edit(func(state *memstore.State) { state.Workers[6].Token = 56 })
	reply, err := hr.Service.SwapWorker(t.Context(), httpstore.SwapWorkerRequest{Row: httpstore.WorkerOf(store.Worker{ID: 7, Until: until, Token: 55}), ReleaseKey: key})
	require.NoError(t, err)
	require.False(t, reply.Matched)
	db.Edit(func(state *memstore.State) { state.Workers[6].Token = 55 })
	hr.cannotWrite(7, 0, 0, key)
}

func TestTeamCannotPutAllWorkersOutOfReach(t *testing.T) {
	db, now := memstore.New(1), time.Now()
	hr := newTeam(t, db, "hr")
	for worker := int64(1); worker <= store.MaxWorker; worker++ {
		hr.mustWrite(worker, now.Add(7*24*time.Hour).Unix(), 5, "")
		_, err := hr.write(worker, now.Add(8*24*time.Hour).Unix(), 5, "")
		require.ErrorIs(t, err, central.ErrRefused)
	}
	require.NoError(t, lease.NewKeeper(db, nil, servertest.Quiet).Upkeep(t.Context(), 1))
}
