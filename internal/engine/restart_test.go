package engine_test

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
)

const talkative = `
	message=$(cat); echo "$message" >>log; echo "got $message"
	wbbot ask "Colour for $message?" red | tee -a log
	if wbbot permit paint "$message"; then echo allowed; else echo denied; fi | tee -a log`

func TestWaitingRunSurvivesRestarts(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		repo := w.repository("acme/app")
		r := w.start(longDrain).scriptOn(repo, talkative+"; git rev-parse HEAD")
		r.tell(wb.Queue("more"))
		for _, answer := range []string{"red", "deny", "blue", "allow"} {
			r.asks()
			r.stop()
			equal(w, w.runFolders(), nil)
			repo.commit() // the branch moves on
			r.server = w.start(longDrain)
			r.answer(answer)
			if answer != "allow" {
				r.asks()
			}
		}
		final := r.ends(wb.StatusCompleted)
		equal(w, final.Text, "got more\nblue\nallowed\n"+final.Revision+"\n")
		equal(w, repo.pipe(r.patch(), "git apply; cat log"), "the task\nred\ndenied\nmore\nblue\nallowed")
		for eventType, want := range map[wb.EventType]int{
			wb.EventRepositoryReady: 1, wb.EventRunStarted: 1, wb.EventTurnStarted: 2, wb.EventTurnCompleted: 2, wb.EventInputDelivered: 1,
			wb.EventQuestionRequested: 2, wb.EventInputRequested: 2, wb.EventOutcomeAvailable: 1,
		} {
			equal(w, r.count(eventType), want)
		}
	})
}

func TestWaitingRunKeepsItsPatchIfItEndsBeforeItsReplay(t *testing.T) {
	// What the run does when it is replayed depends on a file that it can see.
	const script = `echo work >file; if [ -e SHARED/again ]; then rm file; AGAIN; fi; wbbot ask First?`
	for name, c := range map[string]struct {
		again  string
		meddle func(*run)
		status wb.Status
		cause  string
	}{
		"cancel":         {"sleep 600", func(r *run) { r.tell(wb.Cancel()) }, wb.StatusCancelled, ""},
		"other question": {"wbbot ask Second?", func(*run) {}, wb.StatusFailed, "did not ask the same"},
		"no question":    {"exit 0", func(*run) {}, wb.StatusFailed, "did not ask the same"},
	} {
		t.Run(name, func(t *testing.T) {
			shared := t.TempDir()
			show := func(o *setup) { o.SandboxPaths = []string{shared} }
			s := newServer(t, show)
			r := s.scriptOn(s.repository("acme/app"), strings.NewReplacer("SHARED", shared, "AGAIN", c.again).Replace(script))
			r.asks()
			s.stop()
			(&repository{t: t, dir: shared}).sh("touch again")
			r.server = s.start(show)
			c.meddle(r)
			contains(t, r.ends(c.status).Error, c.cause)
			contains(t, r.patch(), "+work")
		})
	}
}

func TestTimeLimit(t *testing.T) {
	s := newServer(t)
	request := s.order("echo work >file;" + gate)
	request.MaxMinutes, request.Workspace = 1, &wb.Workspace{Repository: s.repository("acme/app").name}
	r := s.launch(request)
	r.asks()
	s.stop()
	s.execute(`UPDATE engine_runs SET started_at = $1`, time.Now().Add(-59*time.Second).UnixMilli())
	r.server = s.start()
	contains(t, r.ends(wb.StatusCancelled).CancelReason, "time limit")
	contains(t, r.patch(), "+work")
}

func TestUnconfinedScriptIsNotReplayed(t *testing.T) {
	s := newServer(t, onHost, longDrain)
	own := s.script(gate)
	bundled, _ := s.review("new.txt", "fault \n")
	own.asks()
	bundled.asks()
	s.stop()
	s = s.start(onHost)
	own.server, bundled.server = s, s
	contains(t, own.ends(wb.StatusFailed).Error, "interrupted")
	bundled.answer("Only report them")
	bundled.ends(wb.StatusCompleted)
}

func TestDrainLetsWorkFinishAndStartsNoMore(t *testing.T) {
	shared := t.TempDir()
	s := newServer(t, oneSlot, longDrain, func(o *setup) { o.SandboxPaths = []string{shared} })
	busy := s.script("echo working; until [ -e " + shared + "/go ]; do sleep 0.02; done")
	busy.speaks()
	queued := s.script("true")
	go s.stop()
	testenv.Eventually(t, "the worker to go offline", func() bool { return !must(s.Workers(t.Context()))[0].Online })
	(&repository{t: t, dir: shared}).sh("touch go")
	s.stop()
	equal(t, s.queryNumber(`SELECT COUNT(*) FROM engine_runs WHERE status = 'queued'`), 1)
	s = s.start()
	busy.server, queued.server = s, s
	busy.ends(wb.StatusCompleted)
	queued.ends(wb.StatusCompleted)
}

// running reports whether any process has an argument.
func running(argument string) bool {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if cmdline, _ := os.ReadFile(path); strings.Contains(string(cmdline), "\x00"+argument+"\x00") {
			return true
		}
	}
	return false
}

// spawn starts a server in a process of its own. Its stop kills it without warning.
func (w *world) spawn(runtime string, repo *repository) *server {
	environment := must(json.Marshal(must(w.repos.Environment(w.Context(), repo.name))))
	cmd := &exec.Cmd{
		Path: must(os.Executable()), Args: []string{"wbbot", "serve", w.database, w.dir, runtime, repo.name, repo.dir, string(environment)},
		Env: []string{"PATH=" + os.Getenv("PATH")}, Stderr: w.Output(),
	}
	stdout := must(cmd.StdoutPipe())
	must(cmd.StdinPipe()) // the server ends when this closes
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	s := &server{world: w, stop: func() { _, _ = cmd.Process.Kill(), cmd.Wait() }}
	w.Cleanup(s.stop)
	announced := strings.Fields(must(bufio.NewReader(stdout).ReadString('\n')))
	s.url = announced[0]
	return s.using(announced[1])
}

func TestInterruptedRunFailsAndLeavesNothing(t *testing.T) {
	for name, start := range map[string]func(*world, *repository) *server{
		"drain runs out": func(w *world, _ *repository) *server { return w.start() },
		"killed":         func(w *world, repo *repository) *server { return w.spawn("sandbox", repo) },
		"killed on host": func(w *world, repo *repository) *server { return w.spawn("host", repo) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, storetest.SQLite(t))
			repo, marker := w.repository("acme/app"), rand.Text()
			r := start(w, repo).scriptOn(repo, "echo work >file; sh -c 'echo working; sleep 600; :' "+marker+" & wait")
			r.speaks()
			equal(t, running(marker), true)
			r.stop()
			testenv.Eventually(t, "the run's processes to end", func() bool { return !running(marker) })
			r.server = w.start()
			contains(t, r.ends(wb.StatusFailed).Error, "interrupted")
			contains(t, r.patch(), "+work")
			r.stop()
			equal(t, w.runFolders(), nil)
		})
	}
}

func TestWaitingRunSurvivesAKill(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		repo := w.repository("acme/app")
		r := w.spawn("sandbox", repo).scriptOn(repo, talkative)
		r.answer("red")
		r.asks()
		r.stop()
		r.server = w.start()
		r.answer("allow")
		equal(w, r.ends(wb.StatusCompleted).Text, "got the task\nred\nallowed\n")
	})
}
