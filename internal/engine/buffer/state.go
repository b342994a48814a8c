package buffer

// freshness says whether the buffered numbers may be served. An admin may have
// changed or restarted the sequence since they were reserved.
//
//	from             on                                       to
//	fresh            Recheck                                  suspect
//	suspect          the source's Recheck begins              fresh
//	fresh            Park, unless the source is being called  parked
//	parked           Recheck, or a caller who finds numbers   rechecking
//	parked           a reservation begins                     fresh
//	rechecking       the source's Recheck returns             fresh
//	all but suspect  Unpark, or the source is unavailable     fresh
type freshness uint8

const (
	// fresh numbers are served.
	fresh freshness = iota
	// suspect numbers are served, and are rechecked in the background.
	suspect
	// parked numbers have not been checked for a while, and nobody has asked for one.
	parked
	// rechecking numbers are held back until the source has looked at them.
	rechecking
)

func (f freshness) serves() bool      { return f == fresh || f == suspect }
func (f freshness) needsSource() bool { return f == suspect || f == rechecking }

// refill says whether to reserve though nobody is waiting. A caller who finds
// no number causes a reservation in any state.
//
//	from    on                                     to
//	idle    the queue falls to the low-water mark  wanted
//	idle    TopUp or ReserveAhead finds too few     wanted
//	any     a reservation succeeds                 idle
//	any     a reservation fails                    failed
type refill uint8

const (
	idle refill = iota
	wanted
	// failed waits for Retry, so that a source which is down is not called in a loop.
	failed
)
