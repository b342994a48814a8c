package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func shards(r *compare.Result) section {
	few, many := compare.FewShards, compare.ManyShards
	s := section{
		Title: "Shards",
		Method: fmt.Sprintf("%s rows from %s were dealt to %s and to %s shards, which were counted in memory. A collision is a row whose ID an earlier row has too. "+
			"The other columns give the rows of the fullest shard as a multiple of the mean, so 1 is even. "+
			"Keys that hold a time were made on simulated clocks, at %s and at %s rows a second.",
			whole(r.Method.ShardRows), processes(r.Method.Processes), whole(few.Shards), whole(many.Shards), whole(compare.LowRate), whole(compare.HighRate)),
		table: table{name: "shards", rows: r.Shards, noStep: true},
		Remarks: []string{
			"AUTO_INCREMENT is a counter on each shard, and its rows went to shards at random. With offsets, each shard has its own auto_increment_offset.",
			"Segments and UUIDs fill shards alike at any rate. A ticket table, ORDER and a gapless counter give 1, 2, 3, which id % N deals in turn.",
			"The hash is CRC32(id). The modulo of a UUID is that of its last 8 bytes. Chance alone leaves some shards fuller: UUIDv4 shows by how much.",
			"idalloc starts each millisecond's sequence at a scattered value. \"Sequence from 0\" is the same layout without that, as in Twitter's generator.",
		},
	}
	for _, by := range []compare.Sharding{few, many} {
		n := whole(by.Shards)
		s.table.columns = append(s.table.columns,
			column{metric: by.Collisions, title: "Collisions\n" + n + "\nshards", format: share},
			column{metric: by.ByModulo, title: "Fullest\nid %\n" + n, format: ratio},
			column{metric: by.ByHash, title: "Fullest\nhash %\n" + n, format: ratio})
	}
	facts := &lookup{rows: r.Shards}
	others := slices.DeleteFunc(slices.Clone(r.Shards), func(row compare.Row) bool { return row.Contender == contender.AutoIncrement.Name })
	s.add(chart{
		Name: "shard-collisions", Title: "Collisions between shards", measure: "Rows whose ID an earlier row has too",
		Caption: fmt.Sprintf("With plain AUTO_INCREMENT, %s of rows repeated an ID over %s shards, and %s over %s. The most for any other scheme was %s.",
			facts.as(share, contender.AutoIncrement, few.Collisions), whole(few.Shards), facts.as(share, contender.AutoIncrement, many.Collisions), whole(many.Shards),
			share(max(highest(others, few.Collisions), highest(others, many.Collisions)))),
		plot: bars(labels(r.Shards, label), barScale{},
			barsOf(r.Shards, few.Collisions, share, whole(few.Shards)+" shards", blue), barsOf(r.Shards, many.Collisions, share, whole(many.Shards)+" shards", orange)),
	}, facts)

	s.addBalance("shard-balance", few, others, r.Options.AdvisedSegments())
	s.addBalance("shard-balance-"+integer(int64(many.Shards)), many, others, r.Options.AdvisedSegments())
	return s
}

// addBalance adds a chart of the fullest shard. Its scale is logarithmic and starts at an even share,
// or a shard with twice its share would not show beside one that has all rows.
func (s *section) addBalance(name string, by compare.Sharding, rows compare.Rows, segments contender.Contender) {
	facts, n := &lookup{rows: rows}, whole(by.Shards)
	fullest := func(c contender.Contender) string { return facts.as(ratio, c, by.ByModulo) }
	s.add(chart{
		Name: name, Title: "Balance of " + n + " shards", measure: "Rows of the fullest shard, as a multiple of the mean (log scale). An even spread has no bar" + whiskers,
		Caption: fmt.Sprintf("By id %% %s at %s rows a second, the fullest shard held %s times the mean with segments at step %s, %s with snowflake, "+
			"%s with a sequence from 0 and %s with vesta, whose low bits are the worker. Chance alone gave UUIDv4 %s. By hash, the worst of any run was %s.",
			n, whole(compare.LowRate), fullest(segments), whole(segments.Step), fullest(contender.Snowflake.Per(compare.LowRate)),
			fullest(contender.SnowflakeFromZero.Per(compare.LowRate)), fullest(contender.VestaPeak.Per(compare.LowRate)),
			fullest(contender.UUID4Binary), ratio(highest(rows, by.ByHash))),
		plot: bars(labels(rows, label), barScale{base: 2, from: 1, label: whole[float64]},
			barsOf(rows, by.ByModulo, ratio, "id % "+n, blue), barsOf(rows, by.ByHash, ratio, "Hash % "+n, orange)),
	}, facts)
}
