package ddl

import (
	"regexp"
	"slices"
	"strings"
)

// clientCommand reads a command to psql, SQL*Plus or another client, or a setting, if one starts here.
func (d *dump) clientCommand() bool {
	switch {
	case d.isSymbol('\\'):
		d.backslashCommand()
	case d.is("SET"):
		d.set()
	case d.is("DELIMITER"):
		d.readDelimiter()
		d.mysql = true
		d.nextLine()
	case d.accept("USE"):
		name, quoted := string(d.text), d.kind == quotedName
		if d.next(); d.sqlServer || quoted && !d.mysql {
			d.scope = Scope{Database: name}
		} else {
			d.used = name
		}
	case d.is("SQL") && d.at(0) == '>': // SQL*Plus echoes its prompt
		d.skip(1)
		d.next()
	case d.is("DBCC") && d.followedBy("CHECKIDENT"):
		d.next()
		if d.step() {
			d.skipCounter(Name{Pos: d.start, Text: string(d.text)})
		}
		d.skipStatement()
	case d.isSymbol('@'), d.isSymbol(':') && d.followedBy("r"), d.isAny("SOURCE", "START", "RUNSCRIPT") && fileName.Match(d.restOfLine()):
		d.include()
	default:
		return false
	}
	return true
}

func (d *dump) nextLine() {
	d.skipLine()
	d.next()
}

var fileName = regexp.MustCompile(`(?i)\.sql\b|^ +FROM +'`)

// include reports a line that runs another file.
func (d *dump) include() {
	line := strings.TrimSpace(string(d.text) + string(d.restOfLine()))
	d.emit(&Skipped{Name{Pos: d.start, Text: line}, "runs another file, which is not read; if that creates or moves a sequence, import the files joined into one"})
	d.nextLine()
}

// connection finds the database in \connect shop, and in the form that pg_dumpall has for unusual names.
var connection = regexp.MustCompile(`dbname='(.*)'|^\S+\s+"?([^\s";]+)`)

func (d *dump) backslashCommand() {
	line := string(d.restOfLine())
	switch command, _, _ := strings.Cut(line, " "); strings.TrimSuffix(command, ";") {
	case "c", "connect":
		if found := connection.FindStringSubmatch(strings.Replace(line, " -reuse-previous=on", "", 1)); found != nil && found[2] != "-" {
			d.scope = Scope{Database: strings.TrimSuffix(strings.TrimPrefix(found[1]+found[2], "dbname='"), "'")}
		}
	case "i", "ir", "include", "include_relative", ".":
		d.include()
		return
	case "if":
		d.conditions++
	case "endif":
		d.conditions = max(0, d.conditions-1)
	case "q", "quit":
		d.quit = true
	case "gexec":
		d.release()
	case "copy":
		d.next()
		d.copyRows(true)
		return
	}
	d.nextLine()
}

// set stops at the end of the line too, since SQL*Plus's SET has no terminator.
func (d *dump) set() {
	d.next()
	for d.isAny("LOCAL", "SESSION", "CURRENT") {
		d.next()
	}
	if d.isSymbol('@') || d.is("STATEMENT") {
		d.query() // it gives a variable a value
		return
	}
	start, setting := d.start, d.keyword()
	value := func() string {
		for d.next(); d.is("TO") || d.isSymbol('=') || d.isSymbol(',') || string(d.text) == "$user"; {
			d.next()
		}
		return strings.TrimSpace(string(d.text))
	}
	switch setting {
	case "STANDARD_CONFORMING_STRINGS":
		d.backslashes, d.pgDump = value() == "off", true
	case "SEARCH_PATH", "SCHEMA", "CURRENT_SCHEMA":
		d.scope.Schema = value()
	case "GENERATOR":
		d.unreadable(start, Name{Text: value()}, "expected SETVAL or RESTART WITH, found Firebird's SET GENERATOR")
	}
	for !d.atBoundary() && !d.lineStart {
		if !d.inspect() {
			d.next()
		}
	}
}

// terminate steps over a terminator. SQL Server's GO 100 runs the batch before it a hundred times.
func (d *dump) terminate() {
	start, batch := d.start, d.endsBatch()
	if d.next(); batch && d.kind == number && !d.lineStart {
		if d.drew {
			d.unreadable(start, Name{}, "GO repeats statements that draw from a sequence")
		}
		d.next()
	}
	d.drew = d.drew && !batch
}

var (
	// remarks start lines of SQL*Plus and DB2 that may say anything.
	remarks = []string{"PROMPT", "PRO", "REM", "REMARK", "ECHO"}
	// buried is what must not get lost behind a table's border, a label or colour codes.
	buried = regexp.MustCompile(`(CREATE|ALTER) SEQUENCE +\S|(?i:(create|alter)\s+sequence\s.*(;|\b(start|restart|increment)\b)|` +
		`\b(set|next)val\s*\(|\.nextval\b|\bnext\s+value\s+for\s+\S+\s*[,;)]|^\x1b\S*insert\s)`)
	// shortStatement is the rest of one such as COMMIT WORK, after which its line may go on with another.
	shortStatement = regexp.MustCompile(`^[\w ]*;`)
)

func (d *dump) skipStrayLine() {
	if d.is("PRINT") { // its string may span lines
		d.next()
		d.skipStatement()
		return
	}
	if d.isAny(remarks...) {
		d.nextLine()
		return
	}
	if d.isAny("COMMIT", "ROLLBACK", "ABORT") {
		d.emit(&EndTransaction{Rollback: !d.is("COMMIT")})
	}
	d.quit = d.quit || d.isAny("EXIT", "QUIT")
	d.db2 = d.db2 || d.is("CONNECT") && d.followedBy("TO")
	line := d.restOfLine()
	short := shortStatement.Find(line)
	if short != nil {
		line = short
	}
	if buried.Match(slices.Concat(d.text, line)) {
		d.failAt(d.start, "expected a sequence's statement at the start of its line, found %s: remove what stands around it", d.describe())
	}
	if short != nil {
		d.skip(len(short))
		d.next()
	} else {
		d.nextLine()
	}
}
