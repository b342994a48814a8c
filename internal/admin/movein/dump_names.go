package movein

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/ddl"
)

// A nameIndex finds the sequence that a name in a dump means.
type nameIndex struct {
	exact map[nameKey]*arrival
	// anySchema has those of one name in one database, under a key with no schema.
	anySchema map[nameKey][]*arrival
}

// A nameKey is in lower case.
type nameKey struct{ database, schema, text string }

func newNameIndex() nameIndex {
	return nameIndex{exact: map[nameKey]*arrival{}, anySchema: map[nameKey][]*arrival{}}
}

func keyOf(name ddl.Name) nameKey {
	return nameKey{name.Scope.Database, strings.ToLower(cmp.Or(name.Schema, name.Scope.Schema)), strings.ToLower(name.Text)}
}

func (k nameKey) withoutSchema() nameKey { return nameKey{database: k.database, text: k.text} }

func (x nameIndex) add(a *arrival) {
	key := keyOf(a.source)
	x.exact[key] = a
	x.anySchema[key.withoutSchema()] = append(x.anySchema[key.withoutSchema()], a)
}

// find returns the sequence that a statement uses, or nil. A name with no prefix may be in any schema of the search path.
func (x nameIndex) find(name ddl.Name) (*arrival, error) { return x.lookUp(name, name.Schema == "") }

// findDefined returns the sequence that a statement defines or drops, or nil. That is in the first schema of the path.
func (x nameIndex) findDefined(name ddl.Name) (*arrival, error) {
	return x.lookUp(name, keyOf(name).schema == "")
}

func (x nameIndex) lookUp(name ddl.Name, inAnySchema bool) (*arrival, error) {
	key := keyOf(name)
	found := cmp.Or(x.exact[key], x.exact[key.withoutSchema()])
	if others := x.anySchema[key.withoutSchema()]; found == nil && inAnySchema && len(others) > 0 {
		if found = others[0]; len(others) > 1 {
			return nil, name.Pos.Errorf("%s may be %s or %s: give it its schema", name, fullName(found.source), fullName(others[1].source))
		}
	}
	if found != nil && !sameSpelling(found.source, name) {
		return nil, name.Pos.Errorf("%s would merge with %s at %s, since letter case is ignored: rename one", name, found.source, found.source.Pos)
	}
	return found, nil
}

// sameSpelling allows for an unquoted name, which Oracle raises and PostgreSQL lowers.
func sameSpelling(a, b ddl.Name) bool {
	if b.Quoted {
		a, b = b, a
	}
	return !a.Quoted || a.Text == b.Text || !b.Quoted && (a.Text == strings.ToUpper(b.Text) || a.Text == strings.ToLower(b.Text))
}

// rename gives a sequence another name. What is not a sequence of the file, such as a table, is not found.
func (x nameIndex) rename(name, to ddl.Name) {
	a, _ := x.find(name)
	if a == nil {
		return
	}
	key := keyOf(a.source)
	delete(x.exact, key)
	x.anySchema[key.withoutSchema()] = slices.DeleteFunc(x.anySchema[key.withoutSchema()], func(other *arrival) bool { return other == a })
	to.Schema = cmp.Or(to.Schema, a.source.Schema)
	a.source = to
	x.add(a)
}

// fullName has every prefix that the file gives or implies.
func fullName(name ddl.Name) string {
	parts := []string{name.Scope.Database, cmp.Or(name.Schema, name.Scope.Schema), name.Text}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

// giveNames names the sequences as they will be here. Where a kept schema does not tell two apart, they get their full names.
func giveNames(arrivals []*arrival, keepSchema bool) error {
	sharing := map[string]int{}
	for _, a := range arrivals {
		sharing[strings.ToLower(a.source.String())]++
	}
	taken := make(map[string]ddl.Name, len(arrivals))
	for _, a := range arrivals {
		name, remedy := a.source, "give --keep-schema, or rename one"
		if a.Name = name.Text; keepSchema {
			if a.Name, remedy = name.String(), "rename one"; sharing[strings.ToLower(a.Name)] > 1 {
				a.Name = fullName(name)
			}
			if name.HasPlaceholder() {
				return name.Pos.Errorf("the prefix of %s is a placeholder: write its value in its place, or leave out --keep-schema", name)
			}
		}
		if first, clash := taken[strings.ToLower(a.Name)]; clash {
			return name.Pos.Errorf("%s would merge with %s at %s: %s", fullName(name), fullName(first), first.Pos, remedy)
		}
		taken[strings.ToLower(a.Name)] = name
		if err := a.Validate(); err != nil {
			return a.locate(err)
		}
	}
	return nil
}
