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
	pair := func(rows compare.Rows, format func(float64) string, ofFew, ofMany compare.Metric) plot {
		return bars(labels(rows, label), format,
			series{name: whole(few.Shards) + " shards", color: blue, figures: figures(rows, ofFew)},
			series{name: whole(many.Shards) + " shards", color: orange, figures: figures(rows, ofMany)})
	}

	facts := &lookup{rows: r.Shards}
	others := slices.DeleteFunc(slices.Clone(r.Shards), func(row compare.Row) bool { return row.Contender == contender.AutoIncrement.Name })
	s.add(chart{
		Name: "shard-collisions", Title: "Collisions between shards", measure: "Rows whose ID an earlier row has too",
		Caption: fmt.Sprintf("With plain AUTO_INCREMENT, %s of rows repeated an ID over %s shards, and %s over %s. The most for any other scheme was %s.",
			share(facts.get(contender.AutoIncrement, few.Collisions)), whole(few.Shards), share(facts.get(contender.AutoIncrement, many.Collisions)), whole(many.Shards),
			share(max(highest(others, few.Collisions), highest(others, many.Collisions)))),
		plot: pair(r.Shards, share, few.Collisions, many.Collisions),
	}, facts)

	facts = &lookup{rows: r.Shards}
	fullest := func(c contender.Contender) string { return ratio(facts.get(c, few.ByModulo)) }
	s.add(chart{
		Name: "shard-balance", Title: "Balance of shards by id % N", measure: "Rows of the fullest shard, as a multiple of the mean",
		Caption: fmt.Sprintf("By id %% %d at %s rows a second, the fullest shard held %s times the mean with segments, %s with snowflake, "+
			"%s with a sequence from 0 and %s with vesta, whose low bits are the worker. By hash, the worst of any scheme was %s.",
			few.Shards, whole(compare.LowRate), fullest(defaultSegments), fullest(contender.Snowflake.Per(compare.LowRate)),
			fullest(contender.SnowflakeFromZero.Per(compare.LowRate)), fullest(contender.VestaPeak.Per(compare.LowRate)), ratio(highest(others, few.ByHash))),
		plot: pair(others, ratio, few.ByModulo, many.ByModulo),
	}, facts)
	return s
}
