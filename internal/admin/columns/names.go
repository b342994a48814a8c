package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

// A nameIndex guesses from their names which columns of a database refer to which table.
//
// Names are compared as lists of singular words, from the end. A column belongs to the
// tables that share the most words with it: order_item_id to order_items rather than items.
// Either name may have more words in front, as in wp_posts and parent_order_id.
type nameIndex struct {
	singulars map[string]string
	// tables has the words of each table's name, under the last of them. Shards appear once.
	tables map[string][][]string
	// byTable has the columns that seem to refer to a table, under its stem.
	byTable map[string][]Info
	// byLastWord has the columns that could hold IDs, for keys with a name of their own, such as level_id.
	byLastWord map[string][]namedColumn
}

type namedColumn struct {
	Info
	words []string
	// shared is how many words its name has in common with the table that fits it best.
	shared int
}

// wordPattern splits at underscores and capitals. It leaves out digits, and with them a shard's number.
var wordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}*|\p{Ll}+|\p{Lo}+`)

func (n *nameIndex) words(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = n.singular(strings.ToLower(word))
	}
	return words
}

func (n *nameIndex) singular(word string) string {
	if _, known := n.singulars[word]; !known {
		n.singulars[word] = inflection.Singular(word)
	}
	return n.singulars[word]
}

// stem returns what all shards of a table have in common.
func (n *nameIndex) stem(table string) string { return strings.Join(n.words(table), "_") }

func newNameIndex(all []Info) *nameIndex {
	n := &nameIndex{singulars: map[string]string{}, tables: map[string][][]string{}, byTable: map[string][]Info{}, byLastWord: map[string][]namedColumn{}}
	stems := map[string]bool{"": true}
	for _, column := range all {
		if stem := n.stem(column.Table); !stems[stem] {
			words := strings.Split(stem, "_")
			stems[stem], n.tables[words[len(words)-1]] = true, append(n.tables[words[len(words)-1]], words)
		}
	}
	for _, column := range all {
		words := n.words(column.Name)
		if len(words) == 0 || !couldHoldIDs(column) {
			continue
		}
		tables, shared := n.tablesFor(n.subjects(words), n.words(column.Table))
		if slices.Contains(words, "parent") && len(tables) == 0 || slices.Equal(words, []string{"parentid"}) {
			tables = n.ownTableFor(column, words)
		}
		for _, stem := range tables {
			n.byTable[stem] = append(n.byTable[stem], column)
		}
		last := words[len(words)-1]
		n.byLastWord[last] = append(n.byLastWord[last], namedColumn{column, words, shared})
	}
	return n
}

// couldHoldIDs leaves out keys that count by themselves, booleans, dates and binary UUIDs.
func couldHoldIDs(c Info) bool {
	return !c.AutoIncrement && c.Type != "tinyint(1)" &&
		slices.Contains([]string{"tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "char", "varchar"}, c.DataType)
}

func marksID(word string) bool { return word == "id" || word == "fk" }

// subjects returns the words that may name what a column refers to: "order" for order_id,
// orderid, order_id_old, fk_order and id_order_old. A name without such a mark has none.
func (n *nameIndex) subjects(words []string) (subjects [][]string) {
	switch mark := slices.IndexFunc(words, marksID); {
	case mark > 0:
		subjects = append(subjects, words[:mark])
	case mark == 0:
		for end := 2; end <= len(words); end++ {
			subjects = append(subjects, words[1:end])
		}
	default:
		last := len(words) - 1
		if glued, found := strings.CutSuffix(words[last], "id"); found {
			subjects = append(subjects, append(slices.Clone(words[:last]), n.singular(glued)))
		}
	}
	return subjects
}

// tablesFor returns the stems of the tables that fit a column best, and how many words they share with it.
func (n *nameIndex) tablesFor(subjects [][]string, ownTable []string) (stems []string, mostShared int) {
	best := 0
	for _, subject := range subjects {
		for _, table := range n.tables[subject[len(subject)-1]] {
			shared := sharedEnd(subject, table)
			rank, prefix := 2*shared, table[:len(table)-shared]
			// A prefix that the column's own table has too, such as wp_, is no part of the name. Any other makes
			// the table second choice for post_id, and no choice for a column with another prefix.
			if len(prefix) <= len(ownTable) && slices.Equal(prefix, ownTable[:len(prefix)]) {
				rank++
			} else if shared < len(subject) {
				continue
			}
			if rank > best {
				stems, best, mostShared = nil, rank, shared
			}
			if rank == best {
				stems = append(stems, strings.Join(table, "_"))
			}
		}
	}
	return stems, mostShared
}

// ownTableFor returns the column's own table for parent_id, id_parent and post_parent, but not for parent_name.
func (n *nameIndex) ownTableFor(column Info, words []string) []string {
	rest := slices.DeleteFunc(slices.Clone(words), marksID)
	if last := rest[len(rest)-1]; last != "parent" && last != "parentid" || len(rest) == len(words) && !strings.HasSuffix(column.DataType, "int") {
		return nil
	}
	return []string{n.stem(column.Table)}
}

func sharedEnd(a, b []string) (shared int) {
	for shared < min(len(a), len(b)) && a[len(a)-1-shared] == b[len(b)-1-shared] {
		shared++
	}
	return shared
}

// referringTo returns the columns that seem to refer to a key. One may appear twice, and the key may be among them.
func (n *nameIndex) referringTo(key admindb.Column) []Info {
	found := slices.Clone(n.byTable[n.stem(key.Table)])
	own, table := n.words(key.Name), n.words(key.Table)
	if len(own) == 0 || len(table) == 0 || slices.Equal(own, []string{"id"}) {
		return found
	}
	last := own[len(own)-1]
	for _, column := range n.byLastWord[last] {
		// A plain word such as nr or code means the key only by itself, or after the table's name.
		telling := len(own) > 1 || strings.HasSuffix(last, "id") || len(column.words) == 1 || column.words[len(column.words)-2] == table[len(table)-1]
		if telling && sharedEnd(column.words, own) == len(own) && column.shared <= max(1, len(own)-1) {
			found = append(found, column.Info)
		}
	}
	return found
}
