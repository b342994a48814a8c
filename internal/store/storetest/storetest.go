// Package storetest is the conformance suite that every store passes.
package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Fixture is a freshly migrated store, and an admin's way around it.
type Fixture struct {
	Store store.Store
	// Put adds or overwrites a row.
	Put func(sequence.Row)
	// FailOver makes it look as if another server had been written to last.
	FailOver func()
}

// A Factory makes a fixture for each case.
type Factory func(*testing.T) Fixture

type testCase struct {
	name string
	run  func(*testing.T, Fixture)
}

// Run runs the whole suite.
func Run(t *testing.T, factory Factory) {
	RunRuntime(t, factory)
	run(t, factory, []testCase{{"Create", testCreate}, {"ManualFence", testManualFence}, {"FenceOfManyRows", testFenceOfManyRows}, {"Kind", testKind}})
}

// RunRuntime runs the part that drawing IDs needs, for a store that refuses
// administration.
func RunRuntime(t *testing.T, factory Factory) {
	run(t, factory, []testCase{
		{"Get", testGet},
		{"Names", testNames},
		{"Advance", testAdvance},
		{"Swap", testSwap},
		{"WritesTestTheWholeDefinition", testDefinitionGuard},
		{"EndsOfInt64", testEndsOfInt64},
		{"ConcurrentReservations", testConcurrentReservations},
		{"Workers", testWorkers},
		{"FenceAfterFailover", testFenceAfterFailover},
		{"FenceAfterRewind", testFenceAfterRewind},
	})
}

func run(t *testing.T, factory Factory, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t, factory(t)) })
	}
}

// OfSQL returns the fixture of a SQL store, which is closed after the test.
func OfSQL(t *testing.T, db *sqlstore.Store) Fixture {
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return Fixture{
		Store: db,
		Put: func(row sequence.Row) {
			values := sqlstore.RowValues(row)
			db.DB().MustExec(db.SQL("REPLACE INTO id_alloc ("+sqlstore.RowColumns+") VALUES ("+sqlstore.Placeholders(len(values))+")"), values...)
		},
		FailOver: func() { db.DB().MustExec(db.SQL("UPDATE id_server SET server = 'elsewhere'")) },
	}
}

// put plants a default row, changed by edit, and returns it as the store has it.
func (f Fixture) put(t *testing.T, name string, edit func(*sequence.Row)) sequence.Row {
	t.Helper()
	row := sequence.NewRow(name)
	if edit != nil {
		edit(&row)
	}
	row.HadFallback = row.SharesIDSpace()
	f.Put(row)
	require.Equal(t, row, f.get(t, name))
	return row
}

func (f Fixture) get(t *testing.T, name string) sequence.Row {
	t.Helper()
	row, err := f.Store.Get(t.Context(), name)
	require.NoError(t, err)
	return row
}

func matches(t *testing.T, want bool) func(bool, error) {
	return func(matched bool, err error) {
		t.Helper()
		require.NoError(t, err)
		require.Equal(t, want, matched)
	}
}
