package engine_test

import (
	"crypto/rand"
	"path/filepath"
	"testing"

	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/snapshot"
	"wbbot/internal/workerapi"
)

// allLarge has no run wait for a copy of any part of a snapshot.
func allLarge(o *setup) { o.LargeSnapshot = snapshot.Size{Files: 1, Bytes: 1} }

func (w *world) needOverlays() {
	if err := runtime.CanOverlay(w.Context(), options(w.dir).worker().Runtime, filepath.Join(w.TempDir(), "trial")); err != nil {
		testenv.Missing(w, err.Error())
	}
}

func (w *world) repositoryWithSetup() *repository {
	return w.repository("acme/app", ".gitignore", "deps/\n", ".gitattributes", "*.txt text eol=crlf\n",
		"a.txt", "a\r\n", "edited", "one\n", "deleted", "x\n", "folder/file", "x\n", "old/file", "x\n", "kept", "kept\n",
	).configure(workerapi.Environment{
		Setup:  `mkdir -p deps/lib; echo built | tee deps/own >deps/lib/file; ln -s lib deps/link; echo cached >~/cache; chmod -R a-w deps/lib`,
		Verify: []string{"test ! -e folder", "grep built deps/link/file"},
	})
}

func TestEveryWayToRestoreASnapshotGivesTheSameFiles(t *testing.T) {
	for name, c := range map[string]struct {
		adjust []func(*setup)
		spares int
	}{"copied": {}, "overlays": {adjust: []func(*setup){allLarge}}, "copied ahead": {[]func(*setup){allLarge, onHost}, 3}} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, c.adjust...)
			if name == "overlays" {
				s.needOverlays()
			}
			repo := s.repositoryWithSetup()
			s.scriptOn(repo, "chmod -R u+w deps; rm -r deps/lib kept ~/cache; echo poisoned >a.txt; exit 1").ends(wb.StatusFailed)
			testenv.Eventually(t, "the spares are ready", func() bool { return len(must(filepath.Glob(s.snapshots()[0]+"/spare-*"))) == c.spares })
			repo.sh("git rm -q -r deleted old; mkdir deps; echo tracked >deps/own; git add -f deps")
			repo.commit("edited", "two\n")

			r := s.scriptOn(repo, `set -e; git status --short; test ! -e deleted; test ! -e old; grep -c "$(printf '\r')" a.txt
				cat edited deps/link/file deps/own ~/cache kept; mv folder moved; echo KEPT >kept`)
			equal(t, r.says(), "1\ntwo\nbuilt\ntracked\ncached\nkept")
			equal(t, repo.pipe(r.patch(), "git apply --numstat"), "1\t1\tkept\n0\t0\tmoved/file")
			equal(t, r.verification(), &wb.Verification{Verified: true})
		})
	}
}

func TestRunOnOverlaysKeepsItsPatchThroughAKill(t *testing.T) {
	w := newWorld(t, storetest.SQLite(t))
	w.needOverlays()
	repo, marker := w.repositoryWithSetup(), rand.Text()
	repo.configure(workerapi.Environment{Setup: "mkdir deps; touch deps/file", Start: "setsid sh -c 'sleep 600; :' " + marker + " &", Verify: []string{"true"}})
	r := w.spawn("sandbox", repo).scriptOn(repo, "echo work >edited; rm deleted; echo working; sleep 600")
	r.speaks()
	testenv.Eventually(t, "the service runs", func() bool { return running(marker) })
	written := w.runFolders()[0] + "/upper/workspace/"
	equal(t, must(filepath.Glob(written+"[ek]*")), []string{written + "edited"})
	r.stop()
	testenv.Eventually(t, "the service has ended", func() bool { return !running(marker) })

	r.server = w.start()
	equal(t, r.verification(), &wb.Verification{Reason: "the run ended before its checks had finished"})
	equal(t, repo.pipe(r.patch(), "git apply --numstat"), "0\t1\tdeleted\n1\t1\tedited")
}
