package mysqlstore

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

//go:embed id_reserve.sql
var procedureTemplate string

// procedureComment tells this id_reserve from an earlier one, also to a user who may not see its body.
const procedureComment = "idalloc: reserves how_many consecutive numbers of a sequence. Version 2"

// ErrOldProcedure says that id_reserve is an earlier release's, which tests fewer causes for a fence.
var ErrOldProcedure = errors.New("id_reserve is an earlier release's, and repeats ranges after a restore")

// OldProcedureRemedy is that of [ErrOldProcedure].
const OldProcedureRemedy = "run DROP PROCEDURE id_reserve and `idalloc procedure`, and then grant EXECUTE on it again"

// Procedure returns the statement that creates id_reserve, which reserves a range for those who have only SQL.
func Procedure() string {
	const fallsBack = "fallback <> 'none' AND increment_by = 1 AND max_value IS NULL AND `cycle` = 0"
	const sharesIDs = "(had_fallback OR " + fallsBack + ")"
	return strings.NewReplacer(
		"{shares IDs}", sharesIDs,
		"{falls back}", fallsBack,
		"{trusted}", sqlstore.Trusted(identity, readOnly)+"\n        AND "+sqlstore.InStep,
		"{comment}", procedureComment,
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
		if err := CheckProcedure(ctx, db); errors.Is(err, ErrOldProcedure) {
			return false, fmt.Errorf("%w: %s", err, OldProcedureRemedy)
		}
		return false, nil
	}
	return err == nil, db.Explain(err)
}

// CheckProcedure returns [ErrOldProcedure] if this user sees such an id_reserve.
func CheckProcedure(ctx context.Context, db *sqlstore.Store) error {
	var old bool
	err := db.DB().GetContext(ctx, &old, "SELECT COUNT(*) > 0 FROM information_schema.routines WHERE routine_schema = DATABASE() "+
		"AND routine_name = 'id_reserve' AND routine_comment LIKE 'idalloc:%' AND routine_comment < ?", procedureComment)
	if old {
		return ErrOldProcedure
	}
	return db.Explain(err)
}
