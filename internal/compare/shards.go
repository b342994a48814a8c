package compare

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// The rows a second, from all processes together, at which keys that hold a time are compared.
// At the low rate a process rarely makes two in a millisecond, and at the high rate it usually does.
const (
	LowRate  = 100
	HighRate = 100_000
)

// Sharding is a number of shards, and the metrics that are measured over them.
type Sharding struct {
	Shards int
	// Collisions is the percentage of rows whose ID an earlier row has too.
	Collisions Metric
	// ByModulo and ByHash are the rows of the fullest shard as a multiple of the mean, where the
	// shard is id % Shards, or a hash of the ID % Shards.
	ByModulo, ByHash Metric
}

// The shardings that are measured.
var (
	FewShards  = Sharding{16, "collisions_percent_16_shards", "fullest_by_modulo_16_shards", "fullest_by_hash_16_shards"}
	ManyShards = Sharding{1024, "collisions_percent_1024_shards", "fullest_by_modulo_1024_shards", "fullest_by_hash_1024_shards"}
)

// shards deals each scheme's keys to shards. The shards are counted in memory: no row is stored.
func (b *bench) shards() stage {
	s := stage{title: "shards", into: &b.result.Shards, repeats: b.Repeats, weight: time.Duration(b.ShardRows) * time.Microsecond}
	for _, c := range []contender.Contender{contender.AutoIncrement, contender.AutoIncrementOffsets} {
		s.add(c, b.Processes, b.countOnEachShard)
	}
	for _, c := range b.options.segmentsAt(DefaultStep) {
		s.add(c, b.Processes, b.deal)
	}
	for _, c := range []contender.Contender{contender.Snowflake, contender.SnowflakeFromZero, contender.VestaPeak, contender.VestaGranular} {
		s.add(c.Per(LowRate), b.Processes, b.deal)
		s.add(c.Per(HighRate), b.Processes, b.deal)
	}
	s.add(contender.UUID4Binary, b.Processes, b.deal)
	s.add(contender.UUID7, b.Processes, b.deal)
	return s
}

// deal draws keys from processes that serve all shards, and lets each key pick its shard.
func (b *bench) deal(ctx context.Context, c contender.Contender, _ int) (sample, error) {
	keys, err := c.Keys(ctx, b.db, b.traffic(c, b.ShardRows, rand.Uint64()))
	if err != nil {
		return sample{}, err
	}
	s := sample{readings: map[Metric]scratch.Reading{}, checked: ledger.CheckIDs(keys)}
	for _, sharding := range []Sharding{FewShards, ManyShards} {
		s.readings[sharding.Collisions] = collisions(s.checked)
		s.readings[sharding.ByModulo] = fullest(keys, sharding.Shards, lowBits)
		s.readings[sharding.ByHash] = fullest(keys, sharding.Shards, hash)
	}
	return s, nil
}

// countOnEachShard measures AUTO_INCREMENT. Its collisions are the finding, not a fault of the
// run, so they stay out of the check for duplicates.
func (b *bench) countOnEachShard(_ context.Context, c contender.Contender, _ int) (sample, error) {
	offsets := c.Name == contender.AutoIncrementOffsets.Name
	noID := scratch.Reading{Missing: "with AUTO_INCREMENT the shard is chosen before there is an ID"}
	s := sample{readings: map[Metric]scratch.Reading{}}
	for _, sharding := range []Sharding{FewShards, ManyShards} {
		places := make([]int, b.ShardRows)
		for i := range places {
			places[i] = rand.IntN(sharding.Shards)
		}
		keys := AutoIncrementKeys(places, sharding.Shards, offsets)
		s.readings[sharding.Collisions] = collisions(ledger.CheckIDs(keys))
		s.readings[sharding.ByModulo], s.readings[sharding.ByHash] = noID, noID
		if offsets {
			s.readings[sharding.ByModulo] = fullest(keys, sharding.Shards, lowBits)
		}
	}
	return s, nil
}

// AutoIncrementKeys returns the IDs that rows get on the shards that places names, counted from 0.
// With offsets, each shard has auto_increment_increment = shards and an auto_increment_offset of its own.
func AutoIncrementKeys(places []int, shards int, offsets bool) []ledger.ID {
	keys, rows := make([]ledger.ID, len(places)), make([]int64, shards)
	for i, shard := range places {
		keys[i] = ledger.Int(rows[shard] + 1)
		if offsets {
			keys[i] = ledger.Int(rows[shard]*int64(shards) + int64(shard) + 1)
		}
		rows[shard]++
	}
	return keys
}

func collisions(checked ledger.Tally) scratch.Reading {
	return measured(100 * float64(checked.Duplicates) / float64(checked.IDs))
}

// fullest returns the rows of the fullest shard as a multiple of the mean.
func fullest(keys []ledger.ID, shards int, route func(ledger.ID) uint64) scratch.Reading {
	rows := make([]int, shards)
	for _, key := range keys {
		rows[route(key)%uint64(shards)]++
	}
	return measured(float64(slices.Max(rows)*shards) / float64(len(keys)))
}

func lowBits(id ledger.ID) uint64 { return id.Low }

// hash is MySQL's CRC32(id), which takes a number as its digits and a binary UUID as its bytes.
func hash(id ledger.ID) uint64 {
	text := strconv.AppendInt(nil, int64(id.Low), 10)
	if id.High != 0 {
		text = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, id.High), id.Low)
	}
	return uint64(crc32.ChecksumIEEE(text))
}
