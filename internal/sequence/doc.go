// Package sequence says what a row of id_alloc means: which numbers it has, how
// a reservation moves it, and how far it skips after a failover. It does no I/O.
package sequence
