package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// engineRig is a server with the embedded engine, one repository, and a Workbench that is a script.
type engineRig struct {
	repo *localhub.Repo
	data string
}

func newEngineRig(b *testing.B, fill func(*localhub.Repo), script string, env ...string) *engineRig {
	hub := hubtest.New(b, hubtest.Options{Unchecked: true})
	r := &engineRig{repo: must(hub.CreateRepo("team/app", readme)), data: b.TempDir()}
	r.repo.Grant(developer, localhub.Write)
	fill(r.repo)
	output(b, "git", "-C", r.repo.Dir(), "repack", "-adq")
	server := wbbottest.Start(b, append(append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=team", "WBBOT_DATA_DIR="+r.data), env...)...)
	hub.SetWebhookURL(server.URL + "/webhooks/github")
	key := strings.TrimSpace(string(must(server.Command("key", "create", "bench").Output())))
	must(must(workbenches.NewClient(server.URL, key)).Push(b.Context(), "script", manifest.Package{Format: 1, Files: []manifest.Entry{
		{Path: manifest.File, Content: []byte("spec: 0\nname: script\nversion: 1.0.0\nrunner: script\ninstructions: run.sh\nruntime: local\n")},
		{Path: "run.sh", Content: []byte(script)},
	}}))
	b.ReportMetric(0, "ns/op")
	return r
}

// run starts the script with a comment, and returns the thread and the number that follows "result" there.
func (r *engineRig) run(b *testing.B) (thread *localhub.Thread, commented time.Time, result int64) {
	thread, commented = r.repo.OpenIssue(developer, "An issue", ""), time.Now()
	thread.Comment(developer, "/wb run local/script")
	until(b, "the script's result", func() bool {
		for _, comment := range thread.Comments() {
			if strings.Contains(comment.Body, "Failed") {
				b.Fatal(comment.Body)
			}
			if match := regexp.MustCompile(`result (\d+)`).FindStringSubmatch(comment.Body); match != nil {
				result = must(strconv.ParseInt(match[1], 10, 64))
			}
		}
		return result != 0
	})
	return thread, commented, result
}

func (r *engineRig) glob(pattern string) []string {
	return must(filepath.Glob(filepath.Join(r.data, "*", "worker-*", pattern)))
}

func output(b *testing.B, program string, args ...string) string {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stderr = b.Output()
	return strings.TrimSpace(string(must(cmd.Output())))
}

func diskMB(b *testing.B, dir string) float64 {
	return must(strconv.ParseFloat(strings.Fields(output(b, "du", "-sk", dir))[0], 64)) * 1024 / 1e6
}

// largeSetup leaves 500 MB in 20,000 files, half in HOME and half in the checkout.
const largeSetup = `environment:
  setup: |
    for top in deps ~/cache; do for n in $(seq 100); do
      mkdir -p $top/$n; head -c 2500000 /dev/urandom | split -b 25000 -a 3 - $top/$n/
    done; done
`

func BenchmarkWarmRun(b *testing.B) {
	for name, c := range map[string]struct {
		runtime string
		spares  int
	}{"overlays": {"sandbox", 0}, "copied-ahead": {"host", 3}} {
		b.Run(name, func(b *testing.B) {
			files := localhub.Files{".github/wbbot.yml": largeSetup, ".gitignore": "deps/\n"}
			for n := range 50_000 {
				files[fmt.Sprintf("src/%d/%d/file%d.go", n/400, n/20%20, n)] = strings.Repeat(fmt.Sprintf("line of file %d\n", n), 200)
			}
			r := newEngineRig(b, func(repo *localhub.Repo) { must(repo.Commit("main", "Add the sources", files)) },
				`began=$(date +%s%N); test -s deps/100/aaa && test -s ~/cache/100/aaa && wbbot ask "result $began"`, "WBBOT_RUNTIME="+c.runtime)
			address := must(url.Parse(r.repo.CloneURL()))
			address.User = url.UserPassword("x-access-token", r.repo.Token())

			var warm, clones []time.Duration
			var runMB float64
			for round := range 6 {
				must(r.repo.Commit("main", "Move on", localhub.Files{"src/0/0/file0.go": fmt.Sprintln(round)}))
				thread, commented, began := r.run(b)
				runMB = diskMB(b, r.glob("runs/*")[0])
				thread.Comment(developer, "/wb cancel")
				until(b, "the worker to be idle", func() bool {
					return r.glob("runs/*") == nil && r.glob("snapshots/unfinished/*") == nil && len(r.glob("snapshots/*/spare-*")) == c.spares
				})
				clone, cloning := filepath.Join(b.TempDir(), "clone"), time.Now()
				output(b, "git", "clone", "--quiet", "--depth=1", address.String(), clone)
				if round > 0 { // the first makes the snapshot
					warm, clones = append(warm, time.Unix(0, began).Sub(commented)), append(clones, time.Since(cloning))
				}
				output(b, "sync") // or the next run would wait for the clone's files
			}
			b.ReportMetric(percentileMS(warm, 50), "first-command-ms")
			b.ReportMetric(percentileMS(clones, 50), "clone-ms")
			b.ReportMetric(runMB, "run-MB")
			snapshot := r.glob("snapshots/*-*")[0]
			b.ReportMetric(diskMB(b, snapshot+"/base")+diskMB(b, snapshot+"/home")+diskMB(b, snapshot+"/ignored"), "checkout-and-snapshot-MB")
		})
	}
}

// busySeconds is the CPU time of the whole machine, since no parent is told that of a sandbox's processes.
func busySeconds() float64 {
	cpu := must(must(procfs.NewDefaultFS()).Stat()).CPUTotal
	return cpu.User + cpu.Nice + cpu.System
}

// The module is this one, and its mirror is the folder in which go keeps what it has downloaded.
func BenchmarkSecondGoRun(b *testing.B) {
	output(b, "go", "mod", "download")
	var downloads atomic.Int64
	modules := http.FileServer(http.Dir(filepath.Join(output(b, "go", "env", "GOMODCACHE"), "cache", "download")))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		modules.ServeHTTP(w, r)
	}))
	defer mirror.Close()
	// This also leads to the loopback address, which go would not send through the sandbox's proxy.
	address := strings.Replace(mirror.Listener.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	config := fmt.Sprintf("environment:\n  vars: {GOPROXY: 'http://%s', GOSUMDB: 'off'}\n  setup: |\n    go mod download\n    go vet ./...\n    go build -o /dev/null ./...\n", address)
	r := newEngineRig(b, func(repo *localhub.Repo) {
		must(repo.ImportBranch("main", filepath.Dir(must(os.Getwd())), "HEAD"))
		must(repo.Commit("main", "Configure wbbot", localhub.Files{".github/wbbot.yml": config}))
	}, "go test ./internal/gitops/textmerge >&2 && echo result 1", "WBBOT_SANDBOX_HOSTS="+address, "WBBOT_SANDBOX_PATHS="+output(b, "go", "env", "GOROOT"))
	for _, which := range []string{"first", "second"} {
		busy := busySeconds()
		r.run(b)
		until(b, "the worker to be idle", func() bool { return r.glob("runs/*") == nil })
		b.ReportMetric(busySeconds()-busy, which+"-cpu-s")
		b.ReportMetric(float64(downloads.Swap(0)), which+"-downloads")
	}
}
