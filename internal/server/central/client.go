package central

import (
	"context"
	"errors"
	"slices"

	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// A Client is the service as the holder of one token sees it: a row outside the
// token's patterns does not exist.
type Client struct {
	*Service
	Token *tokens.Token
}

// check answers "not found", since an allocator takes a refusal for an outage of
// the whole store, and would serve fallback IDs for its own sequences.
func (c Client) check(name string) error {
	if err := c.Token.CheckName(name); err != nil {
		return store.Mark(errors.New(err.Error()), store.ErrNotFound)
	}
	return nil
}

func (c Client) covered(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !c.Token.Covers(name) })
}

// checkStored judges the name of the row that the database has found for asked. Its
// collation takes more spellings for one name than the token's patterns do.
func (c Client) checkStored(asked string, found httpstore.Row) error {
	if !c.Token.Covers(found.BizTag) {
		return store.NotFound(asked)
	}
	return nil
}

// Get answers [httpstore.Get].
func (c Client) Get(ctx context.Context, request httpstore.GetRequest) (httpstore.Row, error) {
	if err := c.check(request.BizTag); err != nil {
		return httpstore.Row{}, err
	}
	row, err := c.Service.Get(ctx, request)
	if err == nil {
		err = c.checkStored(request.BizTag, row)
	}
	return row, err
}

// Peek answers [httpstore.Peek].
func (c Client) Peek(ctx context.Context, request httpstore.GetRequest) (httpstore.PeekReply, error) {
	if err := c.check(request.BizTag); err != nil {
		return httpstore.PeekReply{}, err
	}
	reply, err := c.Service.Peek(ctx, request)
	if err == nil {
		err = c.checkStored(request.BizTag, reply.Row)
	}
	return reply, err
}

// GetMany answers [httpstore.GetMany].
func (c Client) GetMany(ctx context.Context, request httpstore.Names) (httpstore.Rows, error) {
	reply, err := c.Service.GetMany(ctx, httpstore.Names{BizTags: c.covered(request.BizTags)})
	reply.Rows = slices.DeleteFunc(reply.Rows, func(row httpstore.Row) bool { return !c.Token.Covers(row.BizTag) })
	return reply, err
}

// Names answers [httpstore.ListNames].
func (c Client) Names(ctx context.Context, request httpstore.NamesRequest) (httpstore.Names, error) {
	names, err := c.Service.Names(ctx, request)
	return httpstore.Names{BizTags: c.covered(names.BizTags)}, err
}

// mayWrite reports whether a write to name would reach a row of the token's. Where
// the write would just not match, there is no error either.
func (c Client) mayWrite(ctx context.Context, name string) (bool, error) {
	if err := c.check(name); err != nil || c.Token.CoversAll() {
		return err == nil, err
	}
	_, err := c.Get(ctx, httpstore.GetRequest{BizTag: name})
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrOtherServer) {
		return false, nil
	}
	return err == nil, err
}

// Advance answers [httpstore.Advance].
func (c Client) Advance(ctx context.Context, request httpstore.AdvanceRequest) (httpstore.AdvanceReply, error) {
	if may, err := c.mayWrite(ctx, request.Row.BizTag); !may {
		return httpstore.AdvanceReply{}, err
	}
	return c.Service.Advance(ctx, request)
}

// Swap answers [httpstore.Swap].
func (c Client) Swap(ctx context.Context, request httpstore.SwapRequest) (httpstore.SwapReply, error) {
	if may, err := c.mayWrite(ctx, request.Row.BizTag); !may {
		return httpstore.SwapReply{}, err
	}
	return c.Service.Swap(ctx, request)
}

// Fence answers [httpstore.Fence]. A fence moves every team's rows, so one team's
// word that the database has lost its lease is not enough: this server must have
// written that lease. The other causes are the database's own to see.
func (c Client) Fence(ctx context.Context, request httpstore.FenceRequest) (httpstore.FenceReply, error) {
	lost := request.Rewound
	if lost == nil || c.Token.CoversAll() {
		return c.Service.Fence(ctx, request)
	}
	if err := checkWorkerID(lost.Worker); err != nil {
		return httpstore.FenceReply{}, err
	}
	c.releases.Lock()
	defer c.releases.Unlock()
	if c.grants.wrote(lost.Worker, lost.Until) {
		return c.Service.Fence(ctx, request)
	}
	switch row, _, err := c.db.Worker(ctx, lost.Worker); {
	case errors.Is(err, store.ErrOtherServer): // a fence is due in any case
	case err != nil:
		return httpstore.FenceReply{}, err
	case row.Until < lost.Until:
		return httpstore.FenceReply{}, refusef("the token %q reports that the database has lost a lease, which this server did not write, "+
			"and may not move other teams' sequences on its word: if the database has lost writes, run `idalloc fence`", c.Token.Name)
	}
	return c.Service.Fence(ctx, httpstore.FenceRequest{})
}
