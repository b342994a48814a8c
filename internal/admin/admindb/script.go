package admindb

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/idalloc/idalloc/migrations"
)

// Script returns the migrations of a directory as one SQL script. It does the same with its comments stripped.
func Script(directory string) (string, error) {
	paths, err := fs.Glob(migrations.FS, directory+"/*.sql")
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, path := range paths {
		text, err := migrations.FS.ReadFile(path)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			if !strings.HasPrefix(line, "-- +goose") {
				script.WriteString(line)
			}
		}
	}
	return dialectStatement.ReplaceAllStringFunc(script.String(), choosingAtRunTime), nil
}

var (
	// dialectComments are two comments, of which MySQL runs the first and MariaDB the second.
	dialectComments  = regexp.MustCompile(`/\*!80000 (.*?) \*/ /\*M! (.*?) \*/`)
	dialectStatement = regexp.MustCompile(`(?m)^[A-Z][^;]*` + dialectComments.String() + `[^;]*;`)
)

// choosingAtRunTime rewrites a statement that has dialectComments so that the server picks between
// them. Many clients strip such comments. Without them names would get another collation, and
// id_server would name no server, which sets off a fence.
func choosingAtRunTime(statement string) string {
	quoted := strings.ReplaceAll(strings.TrimSuffix(statement, ";"), "'", "''")
	pieces := dialectComments.ReplaceAllString(quoted, "', IF(VERSION() LIKE '%MariaDB%', '$2', '$1'), '")
	return "SET @idalloc_statement = CONCAT('" + pieces + "');\n" +
		"PREPARE idalloc_statement FROM @idalloc_statement;\nEXECUTE idalloc_statement;"
}
