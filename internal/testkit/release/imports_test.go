package release_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportersLinkLittle(t *testing.T) {
	for _, dependency := range goList(t, "-deps", module+"/allocator", module+"/allocator/remote", module+"/allocator/allocatortest") {
		for _, heavy := range []string{"modernc.org", "sqlitestore", "prometheus", "charts", "testcontainers", "cobra", "gorm"} {
			require.NotContains(t, dependency, heavy)
		}
	}
}

func TestLeafPackagesImportNoneOfOurs(t *testing.T) {
	for _, leaf := range []string{"segment", "snowflake", "mask"} {
		for _, dependency := range goList(t, "-deps", module+"/"+leaf) {
			if dependency != module+"/"+leaf {
				require.NotContains(t, dependency, module)
			}
			require.NotEqual(t, "database/sql", dependency)
		}
	}
}
