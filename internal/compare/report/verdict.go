package report

import (
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// unranked is the remark under a table whose timings have no verdicts.
const unranked = "The speeds in this table have no control and are not ranked. Compare the counts."

func verdictColumn(against string) column { return column{title: "Against\n" + against} }

func verdictRule(m compare.Method) string {
	return fmt.Sprintf("a timing is faster or slower only if all its runs lie beyond all of the other's, by the noise and by at least %s. "+
		"The noise is how far two runs of one contender, the control, typically differ. "+
		"Level means that the medians and the noise are within %s, and each range within %s. All else is too noisy to tell",
		percent(100*m.TieMargin), percent(100*compare.LevelWithin), percent(100*compare.LevelRange))
}

// noiseRemark says what the control showed, and what a verdict in its table therefore took.
func noiseRemark(m compare.Method, rows compare.Rows) string {
	noise, controlled := rows.Noise()
	switch {
	case !controlled:
		return fmt.Sprintf("A verdict needs %d rounds, which --quick does not run here.", compare.LeastRounds)
	case noise.Missing != "":
		return "There are no verdicts: " + noise.Missing + "."
	}
	return fmt.Sprintf("Over %d rounds, the control differed from its original by %s, so ranges must lie %s apart to be ranked. A verdict against the original must hold against the control too.",
		noise.Runs, ranged(noise, percent), percent(100*m.Margin(noise)))
}

// speedChart shows the rows a second of a table that is ranked against AUTO_INCREMENT.
func speedChart(m compare.Method, facts *lookup, name, title, measure string) chart {
	speeds := barsOf(facts.rows, compare.RowsPerSecond, number, "", blue)
	names := map[compare.Verdict][]string{}
	for i, row := range facts.rows {
		if row.Verdict != "" {
			speeds.texts[i] += ": " + string(row.Verdict)
			names[row.Verdict] = append(names[row.Verdict], label(row))
		}
	}
	caption := fmt.Sprintf("AUTO_INCREMENT took %s rows a second. %s", facts.text(contender.AutoIncrement, compare.RowsPerSecond), noiseRemark(m, facts.rows))
	for _, verdict := range []compare.Verdict{compare.Faster, compare.Slower, compare.Level, compare.TooNoisy} {
		if len(names[verdict]) > 0 {
			caption += fmt.Sprintf(" %s: %s.", capitalized(string(verdict)), strings.Join(names[verdict], "; "))
		}
	}
	return chart{
		Name: name, Title: title, measure: measure + ", and the verdict against AUTO_INCREMENT" + whiskers,
		Caption: caption,
		plot:    bars(labels(facts.rows, label), barScale{}, speeds),
	}
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
