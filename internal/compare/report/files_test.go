package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/outage"
)

func written(t *testing.T, r *compare.Result) (read func(name string) string) {
	dir := t.TempDir()
	require.NoError(t, WriteFiles(dir, r))
	return func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(content)
	}
}

func TestCSVLeavesAMissingFigureEmpty(t *testing.T) {
	r := madeUpResult()
	lose(r.Inserts[:1], compare.RowsPerSecond, "no right, sorry")
	r.Inserts = r.Inserts[:2]
	for _, row := range r.Inserts {
		delete(row.Figures, compare.Statements)
		delete(row.Figures, compare.Commits)
	}
	assert.Equal(t, `contender,step,processes,metric,median,min,max,missing,other_statements,rate,runs,verdict
auto_increment,,1,rows_per_second,,,,"no right, sorry",0,,,
ticket,1,2,rows_per_second,20,16,24,,0,,,faster
`, written(t, r)("inserts.csv"))
}

func TestTheServersWordsStayTextInPageAndCharts(t *testing.T) {
	r := madeUpResult()
	r.Server.Version, r.Server.Leftovers = "8<script>&", []string{"idscratch_<script>"}
	read := written(t, r)
	assert.NotContains(t, read(Page), "<script>")
	images := regexp.MustCompile(`!\[.+\]\((.+)\)`).FindAllStringSubmatch(read("report.md"), -1)
	assert.Len(t, images, 19)
	for _, image := range images {
		assert.NoError(t, xml.Unmarshal([]byte(read(image[1])), new(struct{})), image[1])
	}
}

func TestALongUnevenOutageHasNoMoreLabelsThanFit(t *testing.T) {
	r := madeUpResult().Rehearsals[0]
	r.Timeline = nil
	for second := range int64(40) {
		r.Timeline = append(r.Timeline, outage.Tick{Seconds: float64(second + 1), Counts: outage.Counts{Numbers: 1000 * second}})
	}
	svg, err := timeline(r).svg(narrow)
	require.NoError(t, err)
	assert.Len(t, regexp.MustCompile(`>[\d,]+</text>`).FindAll(svg, -1), 8+7)
}

func TestLinksNameTheirChartAndTheContentsEachSection(t *testing.T) {
	r := madeUpResult()
	read := written(t, r)
	page, markdown := read(Page), read("report.md")
	assert.Contains(t, page, `<a href="#chart-index-size">Chart: Index size by kind of key</a>`)
	assert.Contains(t, markdown, "[Chart: Index size by kind of key](img/compare-index-size.svg)")
	assert.Contains(t, markdown, "- [Inserts, one row a commit](#inserts-one-row-a-commit)")
	for _, s := range compose(r).Sections {
		assert.Contains(t, page, `<li><a href="#`+s.Anchor()+`">`+s.Title)
	}
	assert.NotContains(t, page+markdown+terminal(t, r), "±")
}
