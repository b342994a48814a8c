package release_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/release"
)

const repository = "../../.."

var (
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
	namedPage    = regexp.MustCompile(`\bdocs/[\w-]+\.md`)
	citedTest    = regexp.MustCompile("`((?:Test|Benchmark)[A-Z]\\w+)")
)

func filesEndingIn(t *testing.T, suffix string) (paths []string) {
	require.NoError(t, filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "dist") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, suffix) && !strings.Contains(path, "internal/compare") {
			paths = append(paths, path)
		}
		return err
	}))
	require.NotEmpty(t, paths)
	return paths
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range filesEndingIn(t, ".md") {
		for _, link := range relativeLink.FindAllStringSubmatch(release.ReadFile(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || link[2] == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(release.ReadFile(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, link[2], page)
		}
	}
}

// Messages, comments and scripts send their readers to pages by name.
func TestPagesThatSourceNamesExist(t *testing.T) {
	named := 0
	for _, file := range filesEndingIn(t, "") {
		if info, err := os.Stat(file); err != nil || info.IsDir() || info.Size() > 1<<20 {
			continue
		}
		for _, page := range namedPage.FindAllString(release.ReadFile(t, file), -1) {
			assert.FileExists(t, filepath.Join(repository, page), "named in %s", file)
			named++
		}
	}
	assert.NotZero(t, named)
}

func TestCitedTestsExist(t *testing.T) {
	var tests strings.Builder
	for _, file := range filesEndingIn(t, "_test.go") {
		tests.WriteString(release.ReadFile(t, file))
	}
	for _, page := range filesEndingIn(t, ".md") {
		for _, name := range citedTest.FindAllStringSubmatch(release.ReadFile(t, page), -1) {
			assert.True(t, strings.Contains(tests.String(), "func "+name[1]+"("), "%s cites %s", page, name[1])
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	pages, err := filepath.Glob(repository + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	readme := release.ReadFile(t, repository+"/README.md")
	for _, page := range pages {
		assert.Contains(t, readme, "(docs/"+filepath.Base(page)+")")
	}
}
