package web

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"wbbot/internal/bot"
	"wbbot/internal/bot/command"
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

const (
	// maxCharacters is as many as a comment on GitHub can have.
	maxCharacters = 65_536
	maxFormBytes  = 1 << 20 // room for that many, each escaped
	// receiptPatience is how long a form waits for its command to be carried out. After that the page says when it is.
	receiptPatience = 3 * time.Second
)

// act takes a form of the run's page, and submits it as the comment that says the same. The thread's step then checks
// the person's role again, and decides whether the command fits the run as it is by then.
func (s *Site) act(r *request, run repoRun) (err error) {
	if run.Key != nil {
		return &notice{http.StatusForbidden, "This run has no thread", "Only a key can command a run that was started with one.", run.Path(), "Back to the run"}
	}
	// The session may be hours old. Since then the person may have revoked it, or their login may have passed to another.
	if r.viewer.Login, err = s.GitHub.Person(r.viewer.Token).Login(r.Context()); err != nil {
		return err
	}
	if inWho, err := s.askWho(r.Context(), r.viewer.Login, run.Repo); err != nil {
		return err
	} else if !inWho {
		return &notice{http.StatusForbidden, "You may only look", render.NotInWho, run.Path(), "Back to the run"}
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		return &notice{http.StatusBadRequest, "The form cannot be read", "It is cut short, or larger than 1 MB. Nothing was done.", run.Path(), "Back to the run"}
	}
	typed := readDraft(r.PostForm)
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

// draft is a form as it was filled in.
type draft struct {
	Text    string // a message
	Request int    // the tag of the request that it answers
	// Problem is why nothing was done, in trusted Markdown. Mistakes has one for each question whose answer is wrong.
	Problem  string
	Mistakes map[int]string

	form url.Values
}

func readDraft(form url.Values) draft {
	d := draft{Text: cleaned(form.Get("text")), Mistakes: map[int]string{}, form: form}
	d.Request, _ = strconv.Atoi(form.Get("request"))
	return d
}

func cleaned(text string) string { return markdown.Printable(strings.ToValidUTF8(text, "\ufffd")) }

// For returns the draft if it answers a request, and else an empty one.
func (d draft) For(request *thread.Request) draft {
	if d.Request != request.Tag {
		return draft{}
	}
	return d
}

// Picked reports whether an option of a question was chosen.
func (d draft) Picked(question, option int) bool {
	return slices.Contains(d.form[fmt.Sprint("option-", question)], strconv.Itoa(option))
}

// Words is what was typed for a question.
func (d draft) Words(question int) string { return cleaned(d.form.Get(fmt.Sprint("words-", question))) }

// The values of the field "do": a verb, and perhaps a switch.
var (
	onRun     = []string{"send", "cancel", "retry", "apply", "apply --pr", "apply --protected"}
	onRequest = []string{"answer", "allow", "allow always", "deny"}
)

// command words the draft as a comment, or notes in the draft why it cannot.
func (d *draft) command(run *thread.Run) (c bot.PageCommand, ok bool) {
	do := d.form.Get("do")
	verb, switched, _ := strings.Cut(do, " ")
	asked := slices.IndexFunc(run.Requests, func(q *thread.Request) bool { return q.Tag == d.Request && q.Tag != 0 })
	tag, text := fmt.Sprint("r", run.Tag), ""
	switch {
	case do == "send":
		if text = d.Text; strings.TrimSpace(text) == "" {
			d.Problem = "The message is empty."
		}
	case slices.Contains(onRun, do):
	case !slices.Contains(onRequest, do):
		d.Problem = "This page has no such command."
	case asked < 0:
		d.Problem = "This run has made no such request."
	case do == "answer":
		c.Choices, text = d.choices(run.Requests[asked].Asked.Questions)
		fallthrough
	default:
		tag = fmt.Sprint("q", d.Request)
	}
	if utf8.RuneCountInString(text) > maxCharacters {
		d.Problem = "That is more than the 65,536 characters that a comment can have."
	}
	c.Text = strings.TrimSpace(strings.TrimSpace(fmt.Sprintf("/wb %s %s %s", verb, tag, switched)) + "\n" + text)
	return c, d.Problem == ""
}

// choices reads the answers to questions, and also words them for people.
func (d *draft) choices(questions []workbenches.Question) (all [][]string, text string) {
	var lines []string
	for i, question := range questions {
		var picked []int
		for option := range question.Options {
			if d.Picked(i, option) {
				picked = append(picked, option)
			}
		}
		chosen, err := command.Chosen(question, picked, d.Words(i))
		if err != nil {
			d.Problem, d.Mistakes[i] = "The answer needs another look.", err.Error()
		}
		all, lines = append(all, chosen), append(lines, strings.Join(chosen, ", "))
	}
	return all, strings.Join(lines, "\n")
}
