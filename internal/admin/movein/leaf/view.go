package leaf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// Security says whose rights a view uses on its table.
type Security string

const (
	// Definer is the user who made the view. The view fails on a server without that user, as after a restore.
	Definer Security = "DEFINER"
	// Invoker is whoever uses the view, who then needs rights on id_alloc too.
	Invoker Security = "INVOKER"
)

type leafView struct {
	Security Security `db:"security"`
	// Query is empty if this user may not see it.
	Query string `db:"query"`
	works bool
}

// readLeafView fails for a view that the switch did not leave.
func (d database) readLeafView(ctx context.Context, name string) (leafView, error) {
	var view leafView
	err := d.DB.GetContext(ctx, &view, "SELECT security_type AS `security`, view_definition AS `query` "+
		"FROM information_schema.views WHERE table_schema = DATABASE() AND table_name = ?", name)
	if err != nil {
		return view, d.Store.Explain(err)
	}
	if view.Query != "" && !strings.Contains(view.Query, "`id_alloc`") {
		return view, fmt.Errorf("%s is a view of another table than id_alloc: give that table with --leaf-table", name)
	}
	_, err = d.DB.ExecContext(ctx, "DO (SELECT MAX(max_id) FROM "+admindb.Quote(name)+")")
	view.works = err == nil
	return view, nil
}

// chooseSecurity returns [Invoker] if it can tell that Leaf's user will keep
// working. Otherwise it keeps to present, and advises how to get there.
func (d database) chooseSecurity(ctx context.Context, options Options, present Security) (_ Security, advice []string, _ error) {
	if options.Security != "" {
		return options.Security, nil, nil
	}
	if present == Invoker {
		return Invoker, nil, nil
	}
	const risk = "The view uses the rights of the user who made it, so it fails where that user is missing, as after a restore. "
	grants, err := d.grantsForInvoker(ctx, options.Table)
	switch {
	case mysqlerr.IsDenied(err):
		return Definer, []string{risk + "If Leaf's user has rights on id_alloc or the whole database, run this again with --view-security invoker."}, nil
	case err != nil:
		return "", nil, d.Store.Explain(err)
	case len(grants) > 0:
		return Definer, append([]string{risk + "To end that, grant these after the switch and run this again:"}, grants...), nil
	}
	return Invoker, nil, nil
}

// grantsForInvoker returns the statements that would give each account the
// rights on id_alloc that it has on Leaf's table alone. Rights on a whole
// database cover both already.
func (d database) grantsForInvoker(ctx context.Context, table string) ([]string, error) {
	var accounts []struct {
		User     string `db:"user"`
		Host     string `db:"host"`
		Database string `db:"db"`
		OnLeaf   string `db:"on_leaf"`
		OnOurs   string `db:"on_ours"`
	}
	err := d.DB.SelectContext(ctx, &accounts, `
		SELECT leaf.user AS user, leaf.host AS host, leaf.db AS db,
		  UPPER(CONCAT(leaf.table_priv, ',', leaf.column_priv)) AS on_leaf, UPPER(COALESCE(ours.table_priv, '')) AS on_ours
		FROM mysql.tables_priv AS leaf LEFT JOIN mysql.tables_priv AS ours
		  ON ours.user = leaf.user AND ours.host = leaf.host AND ours.db = leaf.db AND ours.table_name = 'id_alloc'
		WHERE leaf.db = DATABASE() AND LOWER(leaf.table_name) = LOWER(?) ORDER BY 1, 2`, table)
	var grants []string
	for _, account := range accounts {
		lacking := slices.DeleteFunc([]string{"SELECT", "INSERT", "UPDATE", "DELETE"}, func(right string) bool {
			return !slices.Contains(strings.Split(account.OnLeaf, ","), right) || slices.Contains(strings.Split(account.OnOurs, ","), right)
		})
		grantee := admindb.Quote(account.User)
		if account.Host != "" { // a role on MariaDB has none
			grantee += "@" + admindb.Quote(account.Host)
		}
		if len(lacking) > 0 {
			grants = append(grants, fmt.Sprintf("  GRANT %s ON %s.id_alloc TO %s;", strings.Join(lacking, ", "), admindb.Quote(account.Database), grantee))
		}
	}
	return grants, err
}
