// Package simulation tries to make the allocator repeat an ID. It has only
// tests, which run the real allocator on a store in memory and on fake time.
//
//	go test ./internal/testkit/simulation                      # 1,000 schedules and the scripts
//	go test ./internal/testkit/simulation -schedules 100000 -timeout 1h -v
//	go test ./internal/testkit/simulation -run RandomSchedules -seed 417 -schedules 1 -count 100
//
// # What is asserted
//
// Books that no failover rewinds hold every write that the database applied and
// every ID that a caller got.
//   - No two reservations of a sequence overlap, unless it cycles, and no two
//     leases of a worker do. Writes that were never acknowledged count.
//   - No ID comes twice. Each lies in a reservation or lease that was acknowledged
//     to its process, and below the ceiling on its disk.
//   - Each ID keeps to the bounds, increment and fallback that its process last
//     read. Until its calls have been quiet for 3 s, the ones before count too.
//   - No fallback ID is handed out unless a call of that process has really failed
//     in the last 6 s, or that row has been locked for the whole timeout.
//   - A fence moves a sequence that cycles on by its gap, up to half a lap.
//   - No process fences unless the server may have lost writes, for all that
//     id_server shows.
//   - Two minutes after the network is mended, every process serves numbers of the
//     row as it now is.
//
// # Faults
//
// A schedule has 2 to 5 hosts, 1 to 3 sequences and 1 to 8 workers, or 1,023 in
// every hundredth. Callers use Next, Fill, Cursor and Snowflake, and may give up.
//   - Calls are refused, lost on the way there or back, slow, late by up to ten
//     minutes, repeated, acted on long after their deadline, or answered by a stale
//     replica. Writes alone are refused. A trigger makes the answer of a
//     reservation 0, or another that its condition rules out.
//   - For up to a second, the database is busy or the wrong node. An admin locks
//     a row for up to 20 s.
//   - Hosts are cut off for up to 40 days.
//   - Processes close or crash. Disks fill up, or fail a write that they keep.
//   - The database's clock and the hosts' step by a millisecond to a year either
//     way, or by a leap second.
//   - An admin changes step, increment, bounds, fallback, kind and failover gap, raises
//     max_id, and discards buffers.
//   - A replica that lacks the last writes is promoted, perhaps after a stray call
//     has fenced it. Or a dump is restored, and fenced by hand or not. Of the states
//     that the replica passed through, the schedule takes the earliest inside the
//     envelope. A restart or a failback may lose writes in the same way.
//   - The server's identity changes within one boot. It hands over to another, or
//     aborts that. A process that cannot read the boot fences, and leaves its record alone.
//
// # The envelope
//
// A failover is safe if, in the rows as the promoted server has them:
//   - each sequence exists, and its lost numbers lie within its failover gap,
//     counted in its increment, and within its bounds;
//   - no lost lease ends after the first one that the fence allows on its worker.
//
// The scripts in envelope_test.go show what that comes to, and that one step
// beyond it the books find an overlap. A lost fence is outside it once anything
// was reserved after that fence. So is a server that goes back under its own name
// other than by a dump, and is not fenced. There the scripts in rewind_test.go apply:
// a process skips ahead if it finds a row behind what it has itself reserved.
//
// # Limits
//
// No SQL runs, and no file is written: the real stores and the state directory
// have their own tests. A disk is never copied or rolled back, and only one server
// takes writes. Monotonic time is the same for all, and code between two waits
// takes no time, so races inside a process are met only as the Go scheduler
// happens on them. After four failed probes the next hangs until the network
// changes, to keep long outages cheap.
//
// A seed fixes the set-up, the moves and their times. It does not fix the order of
// goroutines or the allocator's own random choices (jitter, tokens), and so not
// which call meets which fault. A failure prints its seed and the events before
// it; play the seed many times to meet it again.
package simulation
