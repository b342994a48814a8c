//go:build unix

package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
)

var isFallback = allocator.IsFallback

type verdict struct {
	numbers, fallbacks int
	repeats            []repeats
	// overlaps are leases that would repeat IDs in a long enough outage.
	overlaps []string
	// faults are calls that should not have failed and IDs that break their sequence's definition.
	faults []string
}

// repeats counts the IDs that a sequence gave again.
type repeats struct {
	sequence           string
	numbers, fallbacks int
	example            int64
}

// check judges processes that have exited.
func check(processes group) verdict {
	v := verdict{overlaps: overlaps(processes)}
	for _, s := range sequences {
		var ids []int64
		for _, p := range processes {
			ids = append(ids, p.ids[s.name]...)
			if i := slices.IndexFunc(p.ids[s.name], s.forbids); i >= 0 {
				v.faults = append(v.faults, fmt.Sprintf("%s drew %d from %s", p.name, p.ids[s.name][i], s.name))
			}
			if i := slices.IndexFunc(p.failures, s.mustNotFail); i >= 0 {
				v.faults = append(v.faults, fmt.Sprintf("a call on %s failed in %s: %s", s.name, p.name, p.failures[i].Error))
			}
		}
		slices.Sort(ids)
		found := repeats{sequence: s.name}
		for i, id := range ids {
			drawn, repeated := &v.numbers, &found.numbers
			if isFallback(id) {
				drawn, repeated = &v.fallbacks, &found.fallbacks
			}
			*drawn++
			if i > 0 && id == ids[i-1] {
				*repeated++
				found.example = id
			}
		}
		if found.numbers+found.fallbacks > 0 {
			v.repeats = append(v.repeats, found)
		}
	}
	return v
}

func overlaps(processes group) (found []string) {
	holders := slices.DeleteFunc(slices.Clone(processes), func(p *process) bool { return p.released })
	for i, p := range holders {
		for _, q := range holders[:i] {
			for _, a := range p.leases {
				for _, b := range q.leases {
					if a.Worker == b.Worker && a.From < b.Until && b.From < a.Until {
						found = append(found, fmt.Sprintf("%s had %v and %s had %v", q.name, b, p.name, a))
					}
				}
			}
		}
	}
	return found
}

func (s sequence) forbids(id int64) bool {
	switch {
	case id >= 1<<53:
		return s.fallback != "snowflake"
	case isFallback(id):
		return s.fallback != "snowflake53"
	}
	return (id-s.start)%s.increment != 0 || (id-s.start)/s.increment < 0
}

func (s sequence) mustNotFail(failure report) bool {
	return failure.Sequence == s.name && (s.fallsBack() || !failure.Unavailable)
}

func TestCheckerFindsEachKindOfFault(t *testing.T) {
	found := check(group{
		{name: "a", ids: map[string][]int64{"orders": {1, 2, 1 << 60}, "invoices": {5, 13}}, failures: []report{
			{Sequence: "invoices", Error: "allowed", Unavailable: true},
			{Sequence: "tickets", Error: "down", Unavailable: true},
		}},
		{name: "b", ids: map[string][]int64{"orders": {1 << 60, 2, 3}, "tickets": {1, 1 << 60}}},
		{name: "c", leases: []lease{{1, 10, 20}, {2, 10, 20}}},
		{name: "d", leases: []lease{{1, 20, 30}, {2, 19, 30}}},
	})
	require.Equal(t, verdict{
		numbers: 7, fallbacks: 3,
		repeats:  []repeats{{sequence: "orders", numbers: 1, fallbacks: 1, example: 1 << 60}},
		overlaps: []string{"c had {2 10 20} and d had {2 19 30}"},
		faults:   []string{"a call on tickets failed in a: down", "b drew 1152921504606846976 from tickets", "a drew 13 from invoices"},
	}, found)
}
