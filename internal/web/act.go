package web

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/github/ghapp"
)

const (
	maxFormBytes = 1 << 20 // room for [maxCharacters], each escaped
	// receiptPatience is how long a form waits for its command to be carried out. After that the page says when it is.
	receiptPatience = 3 * time.Second
)

// act takes a form of the run's page, and submits it as the comment that says the same. The thread's step then checks
// the person's role again, and decides whether the command fits the run as it is by then.
func (s *Site) act(r *request, run repoRun) error {
	if run.Key != nil {
		return &notice{http.StatusForbidden, "This run has no thread", "Only a key can command a run that was started with one.", run.Path(), "Back to the run"}
	}
	// If GitHub does not answer, its last word is enough to give people back what they typed.
	inWho, unanswered := s.askAtOnce(r, run)
	if errors.Is(unanswered, ghapp.ErrSignedOut) || unanswered != nil && !inWho {
		return unanswered
	} else if !inWho {
		return &notice{http.StatusForbidden, "You may only look", render.NotInWho, run.Path(), "Back to the run"}
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		return &notice{http.StatusBadRequest, "The form cannot be read", "It is cut short, or larger than 1 MB. Nothing was done.", run.Path(), "Back to the run"}
	}
	typed := readDraft(r.PostForm)
	if unanswered != nil {
		s.Log.Warn("cannot ask GitHub whether someone may act", "error", ghapp.Message(unanswered))
		typed.Problem = "GitHub did not say whether you may do this. Try again in a moment."
		return s.showDraft(r, run, http.StatusServiceUnavailable, typed)
	}
	c, understood := typed.command(run.Run)
	if !understood {
		return s.showDraft(r, run, http.StatusBadRequest, typed)
	}
	c.Login = r.viewer.Login
	c.ID = thread.Digest(fmt.Sprintf("%q", []string{c.Login, run.ID, r.PostForm.Encode()})) // the form has the page's Visit
	in, err := s.Threads.Thread(r.Context(), run.Thread)
	if err != nil {
		return err
	}
	if err := s.SubmitFromPage(r.Context(), in, run.Run, c); err != nil {
		return err
	}
	return s.showReceipt(r, run, c.ID, typed)
}

// askAtOnce asks GitHub who the viewer is, and whether they are in `who`. The session may be hours old: since then the person
// may have revoked it, or their login may have passed to another. With an error, inWho is what GitHub said lately.
func (s *Site) askAtOnce(r *request, run repoRun) (inWho bool, err error) {
	login, err := s.GitHub.Person(r.viewer.Token).Login(r.Context())
	if err == nil {
		r.viewer.Login = login
		inWho, err = s.askWho(r.Context(), login, run.Repo)
	}
	if err != nil {
		allowed, known := s.who.get(whoKey{r.viewer.Login, run.Repo.ID}, s.Now())
		inWho = allowed && known
	}
	return inWho, err
}

// showReceipt leads to where a command's effect shows: the run that it began, or else this one.
func (s *Site) showReceipt(r *request, run repoRun, id string, typed draft) error {
	got, err := s.loadReceipt(r, run, id)
	for deadline := time.Now().Add(receiptPatience); err == nil && !got.Handled && time.Now().Before(deadline); {
		time.Sleep(40 * time.Millisecond)
		got, err = s.loadReceipt(r, run, id)
	}
	switch {
	case err != nil:
		return err
	case got.Refusal != "":
		typed.Problem = got.Refusal
		if run.Run, err = s.Threads.Run(r.Context(), run.ID); err != nil {
			return err
		}
		return s.showDraft(r, run, http.StatusConflict, typed)
	case got.Began != nil:
		return r.redirect(got.Began.Path())
	default:
		return r.redirect(run.Path() + "?did=" + id)
	}
}

// showDraft shows the run's page with a form as it was filled in, and what is wrong with it.
func (s *Site) showDraft(r *request, run repoRun, status int, typed draft) error {
	p, err := s.loadRun(r, run, true)
	if p.Draft = typed; err != nil {
		return err
	}
	return show(s, r, status, "run.html", p.Title(), p)
}

// receipt is what has come of the viewer's latest command.
type receipt struct {
	threaddb.Receipt
	Began *repoRun // the run that it began, if any
}

// Command is the comment that would have said the same, without its text.
func (r receipt) Command() string { first, _, _ := strings.Cut(r.Text, "\n"); return first }

// Words is that text.
func (r receipt) Words() string { _, rest, _ := strings.Cut(r.Text, "\n"); return rest }

// loadReceipt returns nil unless the viewer gave that command on this run's page.
func (s *Site) loadReceipt(r *request, run repoRun, id string) (*receipt, error) {
	if !thread.IsDigest(id) {
		return nil, nil
	}
	stored, err := s.Receipt(r.Context(), id)
	if errors.Is(err, sql.ErrNoRows) || err == nil && (stored.OnPageOf != run.ID || stored.Actor != r.viewer.Login) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	began, err := s.Threads.Run(r.Context(), thread.Digest(stored.Source))
	if errors.Is(err, sql.ErrNoRows) {
		return &receipt{Receipt: stored}, nil
	}
	return &receipt{stored, &repoRun{Run: began, Repo: run.Repo}}, err
}
