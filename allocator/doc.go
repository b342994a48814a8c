// Package allocator hands out unique 64-bit IDs from sequences in a MySQL table.
//
//	ids, err := allocator.Open(ctx, "app:secret@tcp(db:3306)/shop")
//	defer ids.Close()
//	orders, err := ids.Sequence(ctx, "orders")
//	id, err := orders.Next(ctx)
//
// Numbers are reserved in segments and served from memory. While the database
// is unreachable, buffered numbers come first, then snowflake IDs.
//
// An ID is never repeated. IDs have gaps, are not in order between processes,
// and jump to 16 digits in an outage that outlasts the buffer, so store them as BIGINT.
package allocator
