package sqlstore

import "context"

// HandOver names another server as the one last written to, and reports whether it did. It does so
// only on the server that is named now: anywhere else a fence is due, which the write would call off.
func (s *Store) HandOver(ctx context.Context, successor string) (bool, error) {
	return s.update(ctx, s.db, "UPDATE id_server SET server = ? WHERE id = 1 AND server = "+s.dialect.Identity, successor)
}
