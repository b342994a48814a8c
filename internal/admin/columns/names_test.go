package columns

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func TestReferringColumnsAreFoundByName(t *testing.T) {
	// Each schema starts with the key. A + marks the columns that refer to it, and a type follows a colon.
	for name, schema := range map[string]string{
		"usual spellings": "orders.id +a.order_id +a.orders_id +a.OrderID +a.orderId +a.orderid +a.fk_order +a.id_order +a.order_fk +a.fk_order_id +a.order_id2 a.order_no a.sort_order a.border_id a.id",
		"qualified":       "orders.id +a.parent_order_id +a.order_id_old +a.id_order_old +a.itm_order_id a.order_state_id",
		"plurals":         "categories.id +a.category_id statuses.id a.status_id",
		"irregular":       "people.id +a.person_id",
		"own parent":      "menus.id +menus.parent_id +menus.id_parent +menus.parentid +menus.menu_parent menus.parent_name menus.has_parent:tinyint(1) other.parent_id",
		"prefixed tables": "wp_posts.ID +wp_postmeta.post_id +wp_comments.comment_post_ID +wp_posts.post_parent wp_comments.comment_parent wp_posts.post_date:datetime",
		"own key name":    "user_levels.level_id +user_levels.level_id +badges.bdg_level_id +a.level_id skill_levels.id a.skill_level_id",
		"plain key name":  "tickets.nr +tickets.nr +a.nr +a.ticket_nr a.house_nr",
		"longer name":     "items.id +a.item_id order_items.id a.order_item_id",
		"longer mark":     "ps_orders.id +ps_a.id_order ps_order_state.id ps_a.id_order_state",
		"whole name wins": "order_items.id +a.order_item_id items.id a.item_id",
		"other prefix":    "shipping_methods.id +a.method_id a.payment_method_id",
		"shards":          "orders_07.id +items_03.order_id",
		"other types":     "users.id +a.user_id:varchar b.user_id:binary c.user_id:json",
	} {
		var all []Info
		var want, got []string
		for field := range strings.FieldsSeq(schema) {
			path, kind, typed := strings.Cut(strings.TrimPrefix(field, "+"), ":")
			if !typed {
				kind = "int"
			}
			column, err := admindb.ParseColumn(path)
			require.NoError(t, err)
			if all = append(all, Info{Column: column, Type: kind, DataType: strings.TrimSuffix(kind, "(1)")}); field[0] == '+' {
				want = append(want, path)
			}
		}
		for _, found := range newNameIndex(all).referringTo(all[0].Column) {
			got = append(got, found.String())
		}
		slices.Sort(got)
		require.ElementsMatch(t, want, slices.Compact(got), name)
	}
}
