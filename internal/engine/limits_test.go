package engine_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/worker/runtime/bwrap"
	"wbbot/internal/workerapi"
)

func TestRunThatPassesALimitFailsWithItsPatch(t *testing.T) {
	s := newServer(t, func(o *setup) { o.Limits = bwrap.Limits{Tasks: 30, Memory: 64 << 20, Disk: 4 << 20} })
	repo := s.repository("acme/app")
	for cause, script := range map[string]string{
		"30 processes":     "for i in $(seq 40); do (setsid sleep 600 &); done",
		"64 MiB of memory": "held=$(yes | head -c 80000000)",
		"4 MiB of files":   `yes | head -c 5000000 >"$HOME/big"`,
	} {
		r := s.scriptOn(repo, "echo work >file; "+script+"; sleep 600; :")
		contains(t, r.ends(wb.StatusFailed).Error, cause)
		contains(t, r.patch(), "+work")
	}
	scratch := s.script(`for dir in /tmp /dev/shm /dev /; do head -c 17000000 /dev/zero >$dir/big || echo full; done`)
	equal(t, scratch.ends(wb.StatusCompleted).Text, "full\nfull\nfull\nfull\n")
}

func TestNoBinaryHunkCarriesASecret(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", "old", "\x00"+secret)
	for _, script := range []string{
		`printf '\0%s' "$TOKEN" >new`,
		`rm old`,
	} {
		r := s.scriptOn(repo, script, "env: {TOKEN: {}}")
		r.ends(wb.StatusCompleted)
		contains(t, r.warnings(), "a binary file in it holds a secret")
	}
}

func TestOldMirrorsAndServerKeysArePruned(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s := w.start()
		named := s.withKey(nil)
		mirrors := func() []string { return must(filepath.Glob(filepath.Join(w.dir, "*", "worker-*", "mirrors", "*"))) }
		s.scriptOn(s.repository("acme/old"), "true").ends(wb.StatusCompleted)
		old, longAgo := mirrors()[0], time.Now().AddDate(0, -1, 0)
		s.scriptOn(s.repository("acme/new"), "true").ends(wb.StatusCompleted)
		s.stop()
		equal(w, os.Chtimes(old, longAgo, longAgo), nil)
		w.execute(`UPDATE engine_keys SET created_at = $1`, longAgo.UnixMilli())

		later := w.start()
		testenv.Eventually(w, "the old mirror to go", func() bool { _, err := os.Stat(old); return err != nil })
		equal(w, len(mirrors()), 1)
		status := func(key string) int {
			status, _, _ := later.using(key).raw(http.MethodGet, "/v1/profile", "")
			return status
		}
		testenv.Eventually(w, "the old server's key to go", func() bool { return status(s.key) == http.StatusUnauthorized })
		equal(w, []int{status(named.key), status(later.key)}, []int{http.StatusOK, http.StatusOK})
	})
}

func TestFetchEndsWithAKilledServer(t *testing.T) {
	w := newWorld(t, storetest.SQLite(t))
	fetching := make(chan struct{}, 1)
	stalled := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == "Go-http-client/1.1" { // the engine's check that the repository is there
			return
		}
		fetching <- struct{}{}
		<-r.Context().Done()
	}))
	defer stalled.Close()
	defer stalled.CloseClientConnections()
	repo := &repository{name: "acme/app", dir: stalled.URL}
	s := w.spawn("sandbox", repo)
	r := s.scriptOn(repo, "true")
	<-fetching
	remote := s.url + workerapi.Claim{RunID: r.id, Number: 1}.Path() + workerapi.GitPath
	equal(t, running(remote), true)
	s.stop()
	testenv.Eventually(t, "git to end", func() bool { return !running(remote) })
}
