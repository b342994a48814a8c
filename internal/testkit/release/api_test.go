package release_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/release"
)

const module = "github.com/idalloc/idalloc"

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestPublicAPIIsAsListed(t *testing.T) {
	var api []string
	for _, line := range goList(t, "-f", `{{if ne .Name "main"}}{{range .GoFiles}}{{$.ImportPath}} {{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, module+"/...") {
		importPath, file, _ := strings.Cut(line, " ")
		name := strings.TrimPrefix(importPath, module+"/")
		if top, _, _ := strings.Cut(name, "/"); line == "" || top == "internal" || top == "integration_test" || top == "examples" {
			continue
		}
		for _, declaration := range exported(t, file) {
			api = append(api, name+": "+declaration)
		}
	}
	release.CheckListing(t, "testdata/api.txt", api)
}

// exported returns a line for each exported name in a file.
func exported(t *testing.T, path string) (lines []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			signature := d.Name.Name + strings.TrimPrefix(types.ExprString(d.Type), "func")
			if d.Recv == nil {
				lines = append(lines, "func "+signature)
			} else if receiver := types.ExprString(d.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				lines = append(lines, fmt.Sprintf("func (%s) %s", receiver, signature))
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				lines = append(lines, describe(d.Tok, spec)...)
			}
		}
	}
	return lines
}

func describe(keyword token.Token, spec ast.Spec) (lines []string) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range s.Names {
			lines = append(lines, fmt.Sprint(keyword, " ", name))
		}
	case *ast.TypeSpec:
		structure, isStruct := s.Type.(*ast.StructType)
		if !isStruct {
			return []string{fmt.Sprint("type ", s.Name, " ", types.ExprString(s.Type))}
		}
		lines = append(lines, fmt.Sprint("type ", s.Name, " struct"))
		for _, field := range structure.Fields.List {
			if len(field.Names) == 0 {
				lines = append(lines, fmt.Sprint("type ", s.Name, " embeds ", types.ExprString(field.Type)))
			}
			for _, name := range field.Names {
				lines = append(lines, fmt.Sprint("field ", s.Name, ".", name, " ", types.ExprString(field.Type)))
			}
		}
	}
	return lines
}
