package ddl

import (
	"fmt"
	"strings"
)

// render writes statements back as SQL in one spelling, which tests compare and parse again.
func render(script ...Statement) string {
	lines := make([]string, len(script))
	for i, statement := range script {
		switch s := statement.(type) {
		case *Create:
			lines[i] = "CREATE" + when(s.OrReplace, " OR REPLACE") + " SEQUENCE " +
				when(s.IfNotExists, "IF NOT EXISTS ") + renderName(s.Name) + renderOptions(s.Options)
		case *Alter:
			lines[i] = "ALTER SEQUENCE " + when(s.IfExists, "IF EXISTS ") + renderName(s.Name) +
				renderOptions(s.Options) + when(s.Options == Options{}, " NOKEEP")
		case *Drop:
			lines[i] = "DROP SEQUENCE " + when(s.IfExists, "IF EXISTS ") + join(s.Names, renderName)
		case *Select:
			lines[i] = "SELECT " + join(s.Items, renderItem)
		case *SetVal:
			lines[i] = fmt.Sprintf("SELECT SETVAL(%s, %d, %t)", renderName(s.Name), s.Value, s.Used)
		}
	}
	return strings.Join(lines, ";\n")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func renderName(n Name) string {
	return when(n.Schema != "", quote(n.Schema, `"`)+".") + quote(n.Text, `"`)
}

func renderItem(item Item) string {
	function := when(item.Next, "NEXTVAL") + when(!item.Next, "CURRVAL")
	if item.Pseudocolumn {
		return renderName(item.Name) + "." + function
	}
	return function + "(" + renderName(item.Name) + ")"
}

func renderOptions(o Options) string {
	var b strings.Builder
	number := func(keyword string, c *Clause[int64]) {
		if c != nil {
			fmt.Fprintf(&b, " %s %d", keyword, c.Value)
		}
	}
	flag := func(keyword string, c *Clause[bool]) {
		if c != nil {
			b.WriteString(" " + when(!c.Value, "NO") + keyword)
		}
	}
	bound := func(keyword, beyond string, c *Clause[Bound]) {
		if c != nil {
			b.WriteString(map[BoundKind]string{
				Default:   " NO" + keyword,
				Exact:     fmt.Sprintf(" %s %d", keyword, c.Value.Value),
				Unbounded: " " + keyword + " " + beyond,
			}[c.Value.Kind])
		}
	}
	if o.Restart != nil {
		if b.WriteString(" RESTART"); o.Restart.Value != nil {
			fmt.Fprintf(&b, " WITH %d", *o.Restart.Value)
		}
	}
	number("START", o.Start)
	number("INCREMENT", o.Increment)
	bound("MINVALUE", "-1E30", o.Min)
	bound("MAXVALUE", "1E30", o.Max)
	number("CACHE", o.Cache)
	flag("CYCLE", o.Cycle)
	flag("ORDER", o.Order)
	if o.Type != nil {
		fmt.Fprintf(&b, " /* %d..%d */ AS INT", o.Type.Value.Min, o.Type.Value.Max)
	}
	if o.Comment != nil {
		b.WriteString(" COMMENT " + quote(o.Comment.Value, "'"))
	}
	return b.String()
}
