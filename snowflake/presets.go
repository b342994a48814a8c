package snowflake

import (
	"fmt"
	"strings"
)

// The presets. Fields are listed from the highest bits to the lowest.
var (
	// Snowflake is the fallback for the busiest sequences: 4,096 IDs a millisecond, until 2089.
	Snowflake = mustDefine("snowflake", "epoch=1585286065061,tick=1ms,version:1,time:41,worker:10,sequence:12")
	// Snowflake53 is the default fallback. It lies in [2^52, 2^53), so JavaScript numbers hold it exactly: 4,096 IDs
	// a second, until 2054.
	Snowflake53 = mustDefine("snowflake53", "epoch=1585286065000,tick=1s,fixed:1=1,time:30,worker:10,sequence:12")

	// Vesta generates type 0, "max peak". For type 1, "min granularity", use Vesta.With(Type, 1). It decodes both.
	Vesta = mustDefineByType("vesta",
		"epoch=1420041600000,tick=1s,version:1,type:1=0,method:2,time:30,sequence:20,worker:10",
		"epoch=1420041600000,tick=1ms,version:1,type:1=1,method:2,time:40,sequence:10,worker:10")
	// VestaLegacy is vesta before April 2017, with the worker above the time.
	VestaLegacy = mustDefineByType("vesta-legacy",
		"epoch=1420041600000,tick=1s,version:1,type:1=0,method:2,worker:10,time:30,sequence:20",
		"epoch=1420041600000,tick=1ms,version:1,type:1=1,method:2,worker:10,time:40,sequence:10")

	// Twitter is the original snowflake, with its datacenter and worker read as one field.
	Twitter = mustDefine("twitter", "epoch=1288834974657,tick=1ms,time:41,worker:10,sequence:12")
	// Leaf is Twitter under the name of Meituan's service.
	Leaf = mustDefine("leaf", Twitter.String())
	// MyBatisPlus is Twitter too: the IDs of MyBatis-Plus's IdType.ASSIGN_ID and IdWorker.
	MyBatisPlus = mustDefine("mybatis-plus", Twitter.String())
	// Discord has its worker and process read as one field.
	Discord = mustDefine("discord", "epoch=1420070400000,tick=1ms,time:42,worker:10,sequence:12")
	// Sonyflake is sonyflake v1 with its default start time.
	Sonyflake = mustDefine("sonyflake", "epoch=1409529600000,tick=10ms,time:39,sequence:8,worker:16")
	// Sonyflake2 is sonyflake v2 with its defaults. Only the epoch, 2025-01-01, sets it apart from v1.
	Sonyflake2 = mustDefine("sonyflake2", "epoch=1735689600000,tick=10ms,time:39,sequence:8,worker:16")
	// Baidu is uid-generator with its defaults. It ran out in November 2024, so it only decodes and makes old IDs.
	Baidu = mustDefine("baidu", "epoch=1463673600000,tick=1s,time:28,worker:22,sequence:13")
	// Instagram has its logical shard as the worker. Its IDs turn negative in 2046.
	Instagram = mustDefine("instagram", "epoch=1314220021721,tick=1ms,time:41,worker:13,sequence:10")
	// Mastodon has no worker, so only one generator at a time may make its IDs.
	Mastodon = mustDefine("mastodon", "epoch=0,tick=1ms,time:48,sequence:16")
)

// Presets returns the layouts that [ParseLayout] knows by name.
func Presets() []*Layout {
	return []*Layout{
		Snowflake, Snowflake53, Vesta, VestaLegacy, Twitter, Leaf, MyBatisPlus, Discord, Sonyflake, Sonyflake2, Baidu, Instagram, Mastodon,
	}
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

func preset(name string) (*Layout, error) {
	var names []string
	for _, l := range Presets() {
		if strings.EqualFold(withoutSeparators.Replace(l.name), withoutSeparators.Replace(strings.TrimSpace(name))) {
			return l, nil
		}
		names = append(names, l.name)
	}
	return nil, fmt.Errorf("unknown layout %q: use one of %s, or a definition such as %s",
		name, strings.Join(names, ", "), exampleDefinition)
}

func mustDefine(name, definition string) *Layout {
	l, err := parseDefinition(name, definition)
	if err != nil {
		panic(err)
	}
	return l
}

func mustDefineByType(name, type0, type1 string) *Layout {
	pair := &[2]*Layout{mustDefine(name, type0), mustDefine(name, type1)}
	pair[0].byType, pair[1].byType = pair, pair
	return pair[0]
}
