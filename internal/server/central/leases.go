package central

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// All teams share the workers, and a process takes any row with its lease's token for its own.
// So a team that could write another's token could have that process renew or release time
// which is not its own, and so cause a fence, or make two leases overlap. Therefore a team
// sees only the tokens of its own leases, and can do nothing with other rows but take them.

// hiddenToken stands for the token of any lease that is not the team's.
const hiddenToken = 1

// holderPrefix marks the team's leases in the database, where every server sees it.
func (c Client) holderPrefix() string { return strconv.Quote(c.Token.Name) + " " }

func (c Client) holds(row store.Worker) bool {
	return row.Token != 0 && strings.HasPrefix(row.Holder, c.holderPrefix())
}

func (c Client) shown(row store.Worker) store.Worker {
	if row.Token != 0 && !c.holds(row) && !c.Token.CoversAll() {
		row.Token = hiddenToken
	}
	return row
}

// Worker answers [httpstore.GetWorker].
func (c Client) Worker(ctx context.Context, request httpstore.WorkerRequest) (httpstore.WorkerReply, error) {
	reply, err := c.Service.Worker(ctx, request)
	reply.Row = httpstore.WorkerOf(c.shown(reply.Row.Stored()))
	return reply, err
}

// OldestWorker answers [httpstore.OldestWorker].
func (c Client) OldestWorker(ctx context.Context, request httpstore.Empty) (httpstore.WorkerReply, error) {
	reply, err := c.Service.OldestWorker(ctx, request)
	reply.Row = httpstore.WorkerOf(c.shown(reply.Row.Stored()))
	return reply, err
}

// SwapWorker answers [httpstore.SwapWorker].
func (c Client) SwapWorker(ctx context.Context, request httpstore.SwapWorkerRequest) (unmatched httpstore.SwapWorkerReply, _ error) {
	if c.Token.CoversAll() {
		return c.Service.SwapWorker(ctx, request)
	}
	claimed, next := request.Row.Stored(), &request.Next
	if err := errors.Join(checkWorkerID(claimed.ID), checkHolder(next.Holder)); err != nil {
		return unmatched, err
	}
	row, now, err := c.db.Worker(ctx, claimed.ID)
	switch {
	case errors.Is(err, store.ErrOtherServer): // no write matches there
		return unmatched, nil
	case err != nil:
		return unmatched, err
	case row.Until != claimed.Until || c.shown(row).Token != claimed.Token:
		return unmatched, nil
	case next.Until <= row.Until && !c.holds(row): // a take ends later
		return unmatched, nil
	case next.Until > max(row.Until, now.Add(maxTeamReach).Unix()):
		return unmatched, refusef("until %d is over 7 days ahead of the database's clock, which the token %q may not lease: "+
			"check that clock, and see `idalloc workers`", next.Until, c.Token.Name)
	}
	request.Row = httpstore.WorkerOf(row)
	next.Holder = fmt.Sprintf("%.*s", maxHolder, c.holderPrefix()+strings.TrimPrefix(next.Holder, c.holderPrefix()))
	return c.Service.SwapWorker(ctx, request)
}
