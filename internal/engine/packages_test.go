package engine_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// zipOf packs files, given as paths and contents in turn.
func zipOf(files ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		must(must(archive.Create(file[0])).Write([]byte(file[1])))
	}
	_ = archive.Close() // a buffer takes all
	return packed.String()
}

// mirror serves one package each to go, npm and pip. The one for npm needs the token.
func mirror(t *testing.T) (server *httptest.Server, address string) {
	source := &repository{t: t, dir: t.TempDir()}
	source.sh(`mkdir package; echo '{"name": "greet", "version": "1.0.0"}' >package/package.json
		echo 'module.exports = "hello from npm"' >package/index.js; tar czf greet.tgz package`)
	var files map[string]string
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content, found := files[r.URL.Path]; {
		case strings.HasPrefix(r.URL.Path, "/npm/") && r.Header.Get("Authorization") != "Bearer "+secret:
			w.WriteHeader(http.StatusUnauthorized)
		case found:
			fmt.Fprint(w, content)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	// This also leads to the loopback address, which a sandbox's programs would not send through its proxy.
	address = strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	const goMod, wheel = "module example.com/greet\n", "greet-1.0.0-py3-none-any.whl"
	files = map[string]string{
		"/go/example.com/greet/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"/go/example.com/greet/@v/v1.0.0.mod":  goMod,
		"/go/example.com/greet/@v/v1.0.0.zip": zipOf("example.com/greet@v1.0.0/go.mod", goMod,
			"example.com/greet@v1.0.0/greet.go", "package greet\n\nconst Text = \"hello from go\"\n"),
		"/npm/greet": `{"name": "greet", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": "greet", "version": "1.0.0", "dist": {"tarball": "http://` + address + `/npm/greet.tgz"}}}}`,
		"/npm/greet.tgz": string(must(os.ReadFile(filepath.Join(source.dir, "greet.tgz")))),
		"/pip/greet/":    `<!DOCTYPE html><a href="/pip/` + wheel + `">` + wheel + `</a>`,
		"/pip/" + wheel: zipOf("greet.py", "text = 'hello from pip'\n",
			"greet-1.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1.0.0\n", "greet-1.0.0.dist-info/RECORD", "",
			"greet-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
	}
	return server, address
}

// showing lets runs see the folder in which each of some programs is installed.
func showing(t *testing.T, programs ...string) func(*setup) {
	var folders []string
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			testenv.Missing(t, err.Error())
		}
		folders = append(folders, filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(path)))))
	}
	return func(o *setup) { o.SandboxPaths = folders }
}

func TestRealPackageManagersInstallOnceAndThenWorkOffline(t *testing.T) {
	if err := exec.Command("/usr/bin/python3", "-c", "import ensurepip").Run(); err != nil {
		testenv.Missing(t, "the system's python3 cannot make a virtual environment")
	}
	server, address := mirror(t)
	s := newServer(t, showing(t, "go", "node"), granting("TOKEN=acme/*"), func(o *setup) { o.Hosts = []string{address} })
	repo := s.repository("acme/app",
		".gitignore", "node_modules/\n.venv/\ngo.sum\n",
		"go.mod", "module example.com/app\n\ngo 1.21\n\nrequire example.com/greet v1.0.0\n",
		"app_test.go", "package app\n\nimport (\n\t\"testing\"\n\n\t\"example.com/greet\"\n)\n\nfunc TestGreet(t *testing.T) { t.Log(greet.Text) }\n",
		"package.json", `{"dependencies": {"greet": "1.0.0"}, "scripts": {"test": "node -p \"require('greet')\""}}`,
		"requirements.txt", "greet==1.0.0\n",
	).configure(workerapi.Environment{
		Vars: map[string]string{
			"GOPROXY": "http://" + address + "/go", "GOSUMDB": "off", "GOTOOLCHAIN": "local",
			"NPM_CONFIG_REGISTRY": "http://" + address + "/npm/", "NPM_CONFIG_UPDATE_NOTIFIER": "false",
			"PIP_INDEX_URL": "http://" + address + "/pip", "PIP_TRUSTED_HOST": address, "PIP_DISABLE_PIP_VERSION_CHECK": "1",
		},
		Secrets: []string{"TOKEN"},
		Setup: `go mod download example.com/greet
			echo '//` + address + `/npm/:_authToken=${TOKEN}' >~/.npmrc
			npm install --no-audit --no-package-lock
			/usr/bin/python3 -m venv .venv
			.venv/bin/pip install -r requirements.txt`,
	})
	s.scriptOn(repo, "true").says()
	server.Close()

	r := s.scriptOn(repo, `set -e; go test -v -vet=off .; npm test; .venv/bin/python -c 'import greet; print(greet.text)'
		env | grep -c TOKEN || grep -rl "s3cret""-value" ~ . || echo no token`)
	contains(t, r.says(), "hello from go", "PASS", "hello from npm", "hello from pip", "no token")
	equal(t, r.count(wb.EventToolStarted), 0)
	equal(t, len(must(r.OutcomeSummary(r.Context(), r.id)).Changesets), 0)
}

func TestRunAndItsChecksTalkToThePostgreSQLThatStartBegan(t *testing.T) {
	installed := must(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if installed == nil {
		testenv.Missing(t, "PostgreSQL is not installed in /usr/lib/postgresql")
	}
	s := newServer(t, showing(t, installed[0]))
	repo := s.repository("acme/app").configure(workerapi.Environment{
		Vars:   map[string]string{"PGHOST": "127.0.0.1", "PGDATABASE": "postgres"},
		Setup:  "initdb -D ~/postgres --auth=trust --no-sync",
		Start:  `pg_ctl -D ~/postgres -o "-k /tmp -c fsync=off" --wait start`,
		Verify: []string{"psql -v ON_ERROR_STOP=1 -f schema.sql"},
	})
	// Neither the second run nor the checks find the first one's table.
	for range 2 {
		r := s.scriptOn(repo, `set -e; echo 'create table posts as select 42 as depth' >schema.sql; psql -qf schema.sql; psql -Atc 'select depth from posts'`)
		equal(t, r.says(), "42")
		equal(t, r.verification(), &wb.Verification{Verified: true})
	}
}
