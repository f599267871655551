package images

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/worker/git"
)

func TestBuildIsGivenWhatItCopies(t *testing.T) {
	files := Files{"link": {Mode: "120000"}, ".containerignore": {Mode: "120000"}}
	for _, name := range []string{".dockerignore", ".env", "go.mod", "go.sum", "src/a.go", "src/id_rsa"} {
		files[name] = git.Object{Mode: "100644"}
	}
	const all = "go.mod go.sum link src/a.go"
	for instructions, want := range map[string]string{
		"RUN make":                              "",
		"COPY --from=other /src /src":           "",
		"copy --chown=1 go.* /":                 "go.mod go.sum",
		"ADD ./src/ \\\n# why\n  /go.mod /to":   "go.mod src/a.go",
		"COPY src/a.go .env /\r\nCOPY go.sum /": "go.sum src/a.go",
		"COPY . /":                              all,
		"COPY link/a.go /":                      all,
		"COPY $FILE /":                          all,
		`COPY ["go.mod","/"]`:                   all,
		"RUN --mount=target=/src make":          all,
	} {
		given := slices.Sorted(maps.Keys(Recipe{Dockerfile: []byte("FROM base\n" + instructions), Context: files}.inputs()))
		if got := strings.Join(given, " "); got != strings.TrimSpace(".dockerignore "+want) {
			t.Errorf("%q is given %s", instructions, got)
		}
	}
}
