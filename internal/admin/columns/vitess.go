package columns

import (
	"context"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// selectAll returns the rows of an ordered query of information_schema. Each page makes the server
// look at every table again, so only one that refuses the whole result, as Vitess does, is asked in pages.
func selectAll[T any](ctx context.Context, s *Server, query string, args ...any) (all []T, err error) {
	if err = s.DB.DB().SelectContext(ctx, &all, query, args...); mysqlerr.Of(err) == 0 {
		return all, err
	}
	for all = nil; ; {
		var page []T
		err := s.DB.DB().SelectContext(ctx, &page, fmt.Sprintf("%s LIMIT %d OFFSET %d", query, sqlstore.PageSize, len(all)), args...)
		if all = append(all, page...); err != nil || len(page) < sqlstore.PageSize {
			return all, err
		}
	}
}

// learnDatabase returns the name by which statements reach a database that information_schema
// has shown. Asked for shop, Vitess shows vt_shop, and then refuses that name.
func (s *Server) learnDatabase(asked, shown string) string {
	if strings.Contains(asked, "*") || strings.EqualFold(asked, shown) {
		return shown
	}
	s.keyspaces.Store(shown, asked)
	return asked
}

// usableDatabase is [Server.learnDatabase] for a query that asked for no database.
func (s *Server) usableDatabase(shown string) string {
	known, _ := s.keyspaces.Load(shown)
	if asked, ok := known.(string); ok {
		return asked
	}
	return shown
}
