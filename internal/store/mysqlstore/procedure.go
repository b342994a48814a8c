package mysqlstore

import (
	"context"
	_ "embed"
	"strings"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

//go:embed id_reserve.sql
var procedureTemplate string

// Procedure returns the statement that creates id_reserve, which reserves a range for those who have only SQL.
func Procedure() string {
	const sharesIDs = "(had_fallback OR fallback <> 'none' AND increment_by = 1 AND max_value IS NULL AND `cycle` = 0)"
	return strings.NewReplacer(
		"{shares IDs}", sharesIDs,
		"{trusted}", sqlstore.Trusted(identity, readOnly)+"\n        AND "+sqlstore.InStep,
		"{read only}", readOnly,
		"{stamp}", sqlstore.Stamp,
		"{unchanged}", "biz_tag = sequence_name AND generation = seen_generation AND increment_by = stride\n"+
			"        AND min_value <=> seen_min AND max_value <=> seen_max AND `cycle` = cycles AND "+sharesIDs+" = shares_ids",
	).Replace(strings.TrimSpace(procedureTemplate))
}

// CreateProcedure adds id_reserve, and reports whether it was missing. One that
// exists is left alone, since dropping it would also drop the grants on it.
func CreateProcedure(ctx context.Context, db *sqlstore.Store) (created bool, err error) {
	// The server looks at a procedure's tables only when it is called.
	if err := db.RequireSchema(ctx); err != nil {
		return false, err
	}
	if _, err = db.DB().ExecContext(ctx, Procedure()); mysqlerr.Of(err) == mysqlerr.ProcedureExists {
		return false, nil
	}
	return err == nil, db.Explain(err)
}
