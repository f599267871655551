package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/web/timeline"
	"wbbot/internal/workbenches"
)

// runPage is a run as one viewer sees it. What it says of the run's state is all in Summary, which the status comment shares.
type runPage struct {
	repoRun
	Summary render.Summary
	Related []relatedRun
	Trouble []string // what GitHub or the platform did not give

	InWho bool
	// Visit tells the forms of one loading of the page from those of the next, so that only a repeated click counts as a repeat.
	Visit   string
	Receipt *receipt
	Draft   draft

	Result   *result // nil before the run is done, and in an update for a page that has it
	Timeline timeline.Page
	Cursor   cursor
}

// relatedRun is one that continues the page's run, or that it continues.
type relatedRun struct {
	repoRun
	Relation string
}

// CanAct reports whether the page has forms. A run that was started with a key is for that key to command.
func (p runPage) CanAct() bool { return p.InWho && p.Key == nil }

// Buttons are the offers that need no text.
func (p runPage) Buttons() []render.Offer {
	isRetried := slices.ContainsFunc(p.Related, func(other relatedRun) bool { return other.Relation == retriedAs && other.Unfinished() })
	return slices.DeleteFunc(slices.Clone(p.Summary.Offers), func(o render.Offer) bool {
		return !p.CanAct() || o.Button == "" || o.Verb == command.Send || o.Verb == command.Retry && isRetried
	})
}

// CanSend reports whether the page has a box for a message.
func (p runPage) CanSend() bool {
	return p.CanAct() && (p.Draft.Text != "" || slices.ContainsFunc(p.Summary.Offers, func(o render.Offer) bool { return o.Verb == command.Send }))
}

// Pause is how many milliseconds an open page waits before it asks for news, or -1 if there can be none.
// A thread's run can still be applied or followed up once it is done.
func (p runPage) Pause() int {
	switch {
	case p.Timeline.More:
		return 0
	case p.Phase != thread.Done || p.Receipt != nil && !p.Receipt.Handled:
		return 1500
	case p.Key == nil || p.Trouble != nil:
		return 5000
	default:
		return -1
	}
}

// Title is that of the browser's tab.
func (p runPage) Title() string { return render.StatusLabel(p.Summary.Status) + " · " + p.Name() }

// record is where a page's timeline comes from.
type record string

const (
	fromEvents     record = "events"
	fromTranscript record = "transcript"
)

// cursor is how far a page has read a run's record. It is written as events-12.
type cursor struct {
	Record record
	Place  int64
}

// atEnd is the place after all of a record that is complete.
const atEnd = -1

func (c cursor) String() string { return fmt.Sprintf("%s-%d", c.Record, c.Place) }

func parseCursor(text string) cursor {
	name, number, _ := strings.Cut(text, "-")
	place, _ := strconv.ParseInt(number, 10, 63) // anything else is the start
	return cursor{record(name), max(place, atEnd)}
}

// loadRun gathers a run's page. inWho says whether the viewer is. The query may say what the page already has.
func (s *Site) loadRun(r *request, run repoRun, inWho bool) (p runPage, err error) {
	query := r.URL.Query()
	p = runPage{repoRun: run, InWho: inWho, Visit: rand.Text()}
	if r.Pattern == updateRoute {
		p.Visit = cmp.Or(query.Get("visit"), p.Visit)
	}
	if run.Phase == thread.Done && (run.Key != nil || !query.Has("has-result")) { // the summary of a key's run is made from it
		p.Result = s.loadResult(r, &p)
	}
	var in thread.Thread
	if run.Key != nil {
		p.Related, err = s.session(r, run)
	} else if in, err = s.Threads.Thread(r.Context(), run.Thread); err == nil {
		p.Related, err = s.conversation(r, run)
	}
	if err != nil {
		return p, err
	}
	p.Summary = render.Page{GitHubURL: s.GitHub.WebURL(), PublicURL: s.Settings.PublicURL, Thread: in}.Summary(run.Run)
	s.loadTimeline(r, &p, parseCursor(query.Get("after")))
	p.Receipt, err = s.loadReceipt(r, run, query.Get("did"))
	return p, err
}

// loadTimeline gives the transcript to those who may see it, if there is one, and the events to all others.
func (s *Site) loadTimeline(r *request, p *runPage, had cursor) {
	var err error
	read := func(from record, page func(place int64) (timeline.Page, error)) {
		if p.Cursor, err = (cursor{Record: from}), nil; had.Record == from {
			p.Cursor = had
		}
		if p.PlatformID == "" || p.Cursor.Place == atEnd {
			return
		}
		p.Timeline, err = page(p.Cursor.Place)
		if p.Cursor.Place = p.Timeline.Next; err == nil && p.Ended() && !p.Timeline.More {
			p.Cursor.Place = atEnd
		}
	}
	hasTranscript := p.InWho && s.Engine != nil
	if hasTranscript {
		read(fromTranscript, func(place int64) (timeline.Page, error) {
			return timeline.ReadTranscript(r.Context(), s.Platform, p.PlatformID, place)
		})
	}
	if !hasTranscript || workbenches.IsNotFound(err) {
		read(fromEvents, func(place int64) (timeline.Page, error) {
			return timeline.ReadEvents(r.Context(), s.Platform, p.PlatformID, place, p.Requests)
		})
	}
	if err != nil {
		s.missing(r, p, string(p.Cursor.Record), err)
	}
}

// missing notes a part of the page that the platform did not give.
func (s *Site) missing(r *request, p *runPage, part string, err error) {
	if workbenches.IsNotFound(err) {
		p.Trouble = append(p.Trouble, "The platform no longer has the run's "+part+".")
		return
	}
	if r.Context().Err() == nil {
		s.Log.Warn("cannot read a part of a run for its page", "run", p.ID, "part", part, "error", err)
	}
	p.Trouble = append(p.Trouble, "The platform did not give the run's "+part+". This page keeps asking.")
}

// conversation finds the runs before and after one in a thread. On a pull request that a run opened, those are in another thread.
func (s *Site) conversation(r *request, run repoRun) (related []relatedRun, err error) {
	add := func(number int, relation string, is func(*thread.Run) bool) {
		if number == 0 || err != nil {
			return
		}
		var runs thread.Runs
		runs, err = s.Threads.Runs(r.Context(), thread.Ref{RepoID: run.Repo.ID, Number: number})
		for _, other := range runs.Where(is) {
			related = append(related, relatedRun{repoRun{Run: other, Repo: run.Repo}, relation})
		}
	}
	if run.FollowUp != nil {
		add(run.Thread.Number, follows, func(other *thread.Run) bool { return other.Tag == run.FollowUp.Of })
	} else if run.Opener != nil {
		add(run.Opener.Number, follows, func(other *thread.Run) bool { return other.Tag == run.Opener.Tag })
	}
	if run.Retries != 0 {
		add(run.Thread.Number, retries, func(other *thread.Run) bool { return other.Tag == run.Retries })
	}
	add(run.Thread.Number, retriedAs, func(other *thread.Run) bool { return other.Retries == run.Tag })
	add(run.Thread.Number, followedBy, func(other *thread.Run) bool { return other.FollowUp != nil && other.FollowUp.Of == run.Tag })
	add(run.Pull, followedBy, func(other *thread.Run) bool {
		return other.FollowUp == nil && other.Opener != nil && other.Opener.Number == run.Thread.Number && other.Opener.Tag == run.Tag
	})
	return related, err
}

const (
	follows    = "Follows"
	followedBy = "Followed by"
	retries    = "Retries"
	retriedAs  = "Retried as"
)

// session finds the runs before and after one that was started with a key.
func (s *Site) session(r *request, run repoRun) (related []relatedRun, err error) {
	listed, err := s.Platform.Runs(r.Context(), workbenches.RunFilter{SessionID: run.Key.SessionID}, workbenches.Page{Limit: workbenches.MaxPageSize})
	at := slices.IndexFunc(listed.Runs, func(other workbenches.Run) bool { return other.ID == run.ID })
	for i, other := range slices.Backward(listed.Runs) { // they come newest first
		if relation := map[int]string{at + 1: follows, at - 1: followedBy}[i]; relation != "" && at >= 0 {
			related = append(related, relatedRun{withKey(workbenches.KeyRun{Run: other, Key: run.Key.Key}, run.Repo, s.Now()), relation})
		}
	}
	return related, err
}

func (s *Site) runPage(r *request, run repoRun) error {
	inWho, unanswered := s.inWho(r, run.Repo)
	p, err := s.loadRun(r, run, inWho)
	if err != nil {
		return err
	}
	if unanswered != nil {
		p.Trouble = append(p.Trouble, s.whoUnknown(unanswered))
	}
	return show(s, r, http.StatusOK, "run.html", p.Title(), p)
}

const updateRoute = "GET /runs/{id}/live"

// runUpdate is a run's page again, without the parts that the query says it has. It fails while the viewer's role is
// unknown, rather than take away a form that they are filling in.
func (s *Site) runUpdate(r *request, run repoRun) error {
	inWho, err := s.inWho(r, run.Repo)
	if err != nil {
		return err
	}
	p, err := s.loadRun(r, run, inWho)
	if err != nil {
		return err
	}
	return execute(r, http.StatusOK, s.pages["run.html"].Lookup("run"), p)
}
