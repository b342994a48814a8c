package release_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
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

var (
	code         = regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	word         = regexp.MustCompile(`\w+`)
	declaredName = regexp.MustCompile(`^(?:func \(\S+\) |field \w+\.|\w+ )(\w+)`)
)

// codeForUsers returns the code in the user docs, and the examples.
func codeForUsers(t *testing.T) string {
	var all []string
	for _, page := range filesEndingIn(t, ".md") {
		if !slices.Contains([]string{"CHANGELOG.md", "design.md", "testing.md"}, filepath.Base(page)) {
			all = append(all, code.FindAllString(release.ReadFile(t, page), -1)...)
		}
	}
	for _, file := range filesEndingIn(t, ".go") {
		if strings.HasPrefix(file, repository+"/examples/") || filepath.Base(file) == "example_test.go" {
			all = append(all, release.ReadFile(t, file))
		}
	}
	return strings.Join(all, "\n")
}

// A name counts as shown if code for users has both it and its package. That errs towards keeping too much.
func TestWhatTheDocsShowOfTheAPIStays(t *testing.T) {
	text, words := codeForUsers(t), map[string]bool{}
	for _, found := range word.FindAllString(text, -1) {
		words[found] = true
	}
	var api, shown []string
	for _, line := range goList(t, "-f", `{{if ne .Name "main"}}{{range .GoFiles}}{{$.ImportPath}} {{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, module+"/...") {
		importPath, file, _ := strings.Cut(line, " ")
		name := strings.TrimPrefix(importPath, module+"/")
		if top, _, _ := strings.Cut(name, "/"); line == "" || top == "internal" || top == "integration_test" || top == "examples" {
			continue
		}
		packageShown := regexp.MustCompile(`\b` + path.Base(name) + `\.[A-Z]`).MatchString(text)
		for _, declaration := range exported(t, file) {
			api = append(api, name+": "+declaration)
			if packageShown && words[declaredName.FindStringSubmatch(declaration)[1]] {
				shown = append(shown, name+": "+declaration)
			}
		}
	}
	release.CheckListing(t, "testdata/api.txt", api, shown)
}

// exported returns a line for each exported name in a file.
func exported(t *testing.T, name string) (lines []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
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
