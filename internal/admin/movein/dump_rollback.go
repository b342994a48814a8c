package movein

// mayRollBack notes where a sequence stands, before a statement that could take it back.
func (d *dumpReader) mayRollBack(a *arrival) {
	if _, noted := d.uncommitted[a]; !noted && a.defined {
		d.uncommitted[a] = *a
	}
}

// endTransaction has a rollback bring each sequence at least as far as it was. Where
// the transaction began is not followed, so that can be too far, which is only a gap.
func (d *dumpReader) endTransaction(rollback bool) error {
	defer clear(d.uncommitted)
	if !rollback {
		return nil
	}
	for a, before := range d.uncommitted {
		if before.dropped == nil {
			a.dropped = nil
		}
		if before.doubt != nil || before.settled < a.settled && d.anyDoubt != nil {
			a.doubt, a.settled = before.doubt, before.settled
		}
		if err := a.catchUp(&before); err != nil {
			return err
		}
	}
	return nil
}
