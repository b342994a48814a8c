package columns

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func TestDefinitionRepeatsAllButAutoIncrement(t *testing.T) {
	column := admindb.Column{Database: "shop", Table: "t", Name: "i`d"}
	parse := func(attributes, options string) Definition {
		definition, err := parseDefinition("CREATE TABLE `t` (\n  `i``d` "+attributes+",\n  PRIMARY KEY (`i``d`)\n) ENGINE=InnoDB"+options, column)
		require.NoError(t, err)
		return definition
	}
	counting := parse("int NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */ COMMENT 'a AUTO_INCREMENT'", " AUTO_INCREMENT=41")
	require.EqualValues(t, 41, counting.Counter)
	require.Equal(t, "ALTER TABLE `shop`.`t` MODIFY `i``d` int NOT NULL /*!80023 INVISIBLE */ COMMENT 'a AUTO_INCREMENT' CHECK (`i``d` <> 0), ALGORITHM = INSTANT", counting.Removal(true))

	plain := parse("int NOT NULL COMMENT 'a AUTO_INCREMENT' CHECK (`i``d` <> 0)", "")
	require.Zero(t, plain.Counter)
	require.Equal(t, "ALTER TABLE `shop`.`t` MODIFY `i``d` int NOT NULL AUTO_INCREMENT COMMENT 'a AUTO_INCREMENT', AUTO_INCREMENT = 7", plain.Restoration(7))

	require.EqualValues(t, 1, parse("int NOT NULL AUTO_INCREMENT", " COMMENT='x AUTO_INCREMENT=9'").Counter)
	require.EqualValues(t, math.MaxInt64, parse("bigint unsigned NOT NULL AUTO_INCREMENT", " AUTO_INCREMENT=18446744073709551614").Counter)

	ended := parse("int NOT NULL AUTO_INCREMENT", " AUTO_INCREMENT=18446744073709551615")
	require.Zero(t, ended.Counter)
	require.Equal(t, "ALTER TABLE `shop`.`t` AUTO_INCREMENT = 7, ALGORITHM = INPLACE", ended.Restoration(7))
}
