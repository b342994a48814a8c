package columns

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func TestInsertsThatLeaveTheIDToTheCounter(t *testing.T) {
	key := Info{Column: admindb.Column{Database: "shop", Table: "log", Name: "ID"}, Position: 1}
	for body, want := range map[string]bool{
		"INSERT INTO log (was) VALUES (OLD.id)":                                   true,
		"insert ignore `shop`.`LOG`(`was`)values(1)":                              true,
		"BEGIN IF x THEN REPLACE LOW_PRIORITY log SET was = 1; END IF; END":       true,
		"INSERT INTO log VALUES (NULL, OLD.id)":                                   true,
		"INSERT INTO log VALUES (OLD.id, 1), (DEFAULT, 2)":                        true,
		"INSERT INTO log VALUES ()":                                               true,
		"INSERT INTO log (was, id) VALUES (CONCAT('a,', ')'), 0)":                 true,
		"INSERT INTO log /* (id) */ (was) SELECT id FROM t":                       true,
		"INSERT INTO log SELECT NULL AS id, t.* FROM t":                           true,
		"INSERT INTO log SELECT NULL id, t.* FROM t":                              true,
		"INSERT INTO log SELECT 0 `id`, 1":                                        true,
		"INSERT INTO log (was, id) SELECT 1, NULL 'id' FROM t":                    true,
		"INSERT INTO log (was, id) SELECT 1, NULL UNION SELECT 2, 3":              true,
		"INSERT INTO log SELECT ALL SQL_NO_CACHE (NULL) id, 1":                    true,
		"INSERT INTO log SELECT CAST(NULL AS UNSIGNED), 1":                        true,
		"INSERT INTO log SELECT (0) + OLD.id id, NULL was":                        false,
		"INSERT INTO log SELECT null_id id, 1":                                    false,
		"INSERT INTO log (SELECT NULL, id FROM t)":                                true,
		"INSERT INTO log SET was = 1 ON DUPLICATE KEY UPDATE n = 1, id = 2":       true,
		"INSERT INTO log SET was = 1, id = NULL":                                  true,
		"INSERT INTO other (id) VALUES (1); INSERT INTO log (was) VALUES (1);":    true,
		"INSERT INTO log (id, was) VALUES (OLD.id, NULL)":                         false,
		"INSERT INTO log VALUES (OLD.id, 0) ON DUPLICATE KEY UPDATE a = 1, b = 0": false,
		"INSERT INTO log SET was = 0, log.id = OLD.id":                            false,
		"INSERT INTO log SELECT * FROM t":                                         false,
		"INSERT INTO archive.log (was) VALUES (1)":                                false,
		"INSERT INTO log_2 (was) VALUES (1)":                                      false,
		"SET @a = 'INSERT INTO log (was) VALUES (1)'":                             false,
		`SET @a = "x; INSERT INTO log (was) VALUES (1)"`:                          false,
		"-- INSERT INTO log (was) VALUES (1)\nSET @a = REPLACE(log, 'a', 'b')":    false,
	} {
		require.Equal(t, want, slices.ContainsFunc(parseInserts(body, "Shop"), func(insert storedInsert) bool {
			return insert.table == admindb.Column{Database: "shop", Table: "log"} && insert.givesNoID(key)
		}), body)
	}
}
