package report

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	html "html/template"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/outage"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.md
	markdownTemplate string
)

// Page is the name of the web page among the files.
const Page = "report.html"

// WriteFiles writes the report into dir: the web page, which stands alone; report.md with its
// charts under img; report.json; and a CSV file for each table.
func WriteFiles(dir string, r *compare.Result) error {
	files, err := render(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "img"), 0o777); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func render(r *compare.Result) (files map[string][]byte, err error) {
	d := compose(r)
	files = map[string][]byte{}
	image := func(c chart) string { return "img/compare-" + c.Name + ".svg" }
	tables := map[string][][]string{"heartbeat": records(r.Heartbeat), "outage_timeline": timelineRecords(r.Rehearsals)}
	all := []chart{d.Advice.Chart}
	if d.Advice.Rate.Name != "" {
		all = append(all, d.Advice.Rate)
	}
	for _, s := range d.Sections {
		tables[s.table.name] = records(s.table.rows)
		all = append(all, s.Charts...)
	}
	for _, c := range all {
		if files[image(c)], err = c.svg(wide); err != nil {
			return nil, err
		}
	}
	for name, table := range tables {
		if len(table) == 1 {
			continue
		}
		var out bytes.Buffer
		if err := csv.NewWriter(&out).WriteAll(table); err != nil {
			return nil, err
		}
		files[name+".csv"] = out.Bytes()
	}

	var page, markdown bytes.Buffer
	// The chart library escapes the text that it draws.
	inline := html.FuncMap{
		"wide": func(c chart) html.HTML { return html.HTML(files[image(c)]) },
		"narrow": func(c chart) (html.HTML, error) {
			svg, err := c.svg(narrow)
			return html.HTML(svg), err
		},
		"oneLine": oneLine,
	}
	if err := html.Must(html.New("").Funcs(inline).Parse(pageTemplate)).Execute(&page, d); err != nil {
		return nil, err
	}
	if err := template.Must(template.New("").Funcs(template.FuncMap{"image": image, "anchor": headingAnchor}).Parse(markdownTemplate)).Execute(&markdown, d); err != nil {
		return nil, err
	}
	files[Page], files["report.md"] = page.Bytes(), markdown.Bytes()
	files["report.json"], err = json.MarshalIndent(r, "", "  ")
	return files, err
}

var notInAnchor = regexp.MustCompile(`[^\w -]`)

// headingAnchor is the name that Markdown viewers give a heading.
func headingAnchor(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// records has a line for each figure, a shape that pivot tables and plotting tools take as it is.
func records(rows compare.Rows) [][]string {
	all := [][]string{{"contender", "step", "processes", "metric", "median", "min", "max", "missing", "other_statements", "rate", "runs", "verdict"}}
	for _, row := range rows {
		for _, metric := range slices.Sorted(maps.Keys(row.Figures)) {
			figure := row.Figures[metric]
			numbers := []string{decimal(figure.Median), decimal(figure.Min), decimal(figure.Max)}
			if figure.Missing != "" {
				clear(numbers)
			}
			all = append(all, slices.Concat([]string{row.Contender, unlessZero(row.Step), strconv.Itoa(row.Processes), string(metric)},
				numbers, []string{figure.Missing, integer(row.OtherStatements), unlessZero(row.Rate), unlessZero(int64(figure.Runs)), string(row.Verdict)}))
		}
	}
	return all
}

func timelineRecords(rehearsals []outage.Result) [][]string {
	all := [][]string{{"fallback", "seconds", "cut", "numbers", "snowflakes", "failed_calls"}}
	for _, r := range rehearsals {
		for _, tick := range r.Timeline {
			all = append(all, []string{string(r.Plan.Fallback), decimal(tick.Seconds), strconv.FormatBool(tick.Cut),
				integer(tick.Numbers), integer(tick.Snowflakes), integer(tick.FailedCalls)})
		}
	}
	return all
}

func unlessZero(n int64) string {
	if n == 0 {
		return ""
	}
	return integer(n)
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
func integer(n int64) string       { return strconv.FormatInt(n, 10) }
