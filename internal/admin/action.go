package admin

// An Action is what an import or an adoption does to one sequence.
type Action string

// The actions.
const (
	Created   Action = "create"
	Advanced  Action = "advance"
	Unchanged Action = "keep"
)
