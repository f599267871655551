package doctor

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/github/push"
	"wbbot/internal/gitops"
)

const commitMessage = "Try a commit for wbbot doctor\n"

// writer is the part of a trial that changes the repository.
type writer struct {
	*trial
	name      string // of its ref and its file, and in its comment; no other trial has the same
	refExists bool
	commentID int64
	// Set before the write is sent, as one that fails may still have arrived.
	pushed    []string // commits
	commented bool
}

func (w *writer) ref() string { return "refs/wbbot/" + w.name }

func (w *writer) commentBody() string {
	return "`wbbot doctor` is checking that it can fold a comment, and will delete this one (" + w.name + ")."
}

func (t *trial) write(ctx context.Context, o Options) {
	w := &writer{trial: t, name: "doctor-" + strings.ToLower(rand.Text()[:10])}
	w.announce()
	if !o.Yes && !confirmed(ctx, o.Terminal, t.out) {
		t.Warn("writes", "Nothing was written, so pushing, signing and folding were not tried. Answer y at a terminal, or pass --yes.")
		return
	}
	// An interrupt lets the write under way finish. Otherwise it might arrive after the clean-up has looked for it.
	uninterrupted := context.WithoutCancel(ctx)
	defer t.each(uninterrupted, w.removeRef, w.removeComment)
	for _, check := range []func(context.Context){w.push, w.guard, w.sign, w.fold} {
		if ctx.Err() == nil {
			t.each(uninterrupted, check)
		}
	}
}

func (w *writer) announce() {
	fmt.Fprintf(w.out, "\nThe remaining checks write to %s, as the App:\n", w.repo.FullName())
	fmt.Fprintf(w.out, "  - the ref %s, which is no branch and starts no CI\n", w.ref())
	fmt.Fprintf(w.out, "  - three commits on top of %s that each add a small file; no branch will lead to them\n", w.branch)
	if w.thread != 0 {
		fmt.Fprintf(w.out, "  - a comment on #%d, which notifies its subscribers and may start workflows\n", w.thread)
	}
	fmt.Fprint(w.out, "The ref and any comment are then deleted. The commits stay until GitHub collects them.\n\n")
}

// confirmed asks at the terminal, if there is one. Anything but a yes is a no.
func confirmed(ctx context.Context, terminal io.Reader, out io.Writer) bool {
	if terminal == nil {
		return false
	}
	fmt.Fprint(out, "Go ahead? [y/N] ")
	defer fmt.Fprintln(out)
	answer := make(chan string, 1)
	go func() { // a read cannot be interrupted, but the process is about to end then
		line, _ := bufio.NewReader(terminal).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		return said == "y" || said == "yes"
	case <-ctx.Done():
		return false
	}
}

// newCommit makes, in memory, a commit on the default branch that adds a file with one line.
func (w *writer) newCommit(ctx context.Context, line string) (*gitops.Commit, error) {
	patch, err := gitops.ParsePatch(fmt.Appendf(nil,
		"diff --git a/%s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", "wbbot-"+w.name, line))
	if err != nil {
		return nil, err
	}
	made, err := push.NewCommit(ctx, w.repo, push.Draft{Parent: w.tip, Patches: []*gitops.Patch{patch}, Message: commitMessage, At: time.Now()})
	return made.Commit, err
}

func (w *writer) createRef(ctx context.Context, commit *gitops.Commit) error {
	w.pushed = append(w.pushed, commit.SHA)
	return w.repo.Git().Push(ctx, commit, w.ref(), "")
}

func (w *writer) push(ctx context.Context) {
	commit, err := w.newCommit(ctx, "pushed")
	if err == nil {
		err = w.createRef(ctx, commit)
	}
	if err != nil {
		w.Fail("push", "A push under refs/wbbot/ failed: "+ghapp.Message(err)+
			"\nA follow-up would have to make unpushed changes again, from a diff. Pushes to branches may fail in the same way.")
		return
	}
	w.refExists = true
	if _, err := w.repo.Git().Tree(ctx, commit.SHA); err != nil {
		w.Fail("push", "A commit under refs/wbbot/ cannot be fetched back: "+ghapp.Message(err)+"\nA follow-up on changes that are on no branch will fail.")
	} else {
		w.OK("push", "a commit was pushed under refs/wbbot/ and fetched back, as follow-ups need")
	}
}

// guard pushes another commit as if the ref did not exist, which is how a push looks that has lost a race.
func (w *writer) guard(ctx context.Context) {
	if !w.refExists {
		return
	}
	rival, err := w.newCommit(ctx, "too late")
	if err == nil {
		err = w.createRef(ctx, rival)
	}
	switch {
	case errors.Is(err, gitops.ErrRefMoved):
		w.OK("races", "a push is refused once its ref has moved, so nobody's commits are overwritten")
	case err == nil:
		w.Fail("races", "GitHub took a push although its ref had moved, so wbbot could overwrite a commit that someone has just pushed."+
			"\nProtect your branches against force pushes.")
	default:
		w.Warn("races", "It is not known whether a push is refused once its ref has moved: "+ghapp.Message(err))
	}
}

func (w *writer) sign(ctx context.Context) {
	commit, err := w.newCommit(ctx, "signed")
	if err == nil {
		err = w.repo.TrySigning(ctx, commit, commitMessage)
	}
	switch {
	case err == nil:
		w.OK("signing", "GitHub signs the App's commits, for branches that require it")
	case w.needsSignatures:
		w.Fail("signing", "No signed commit: "+ghapp.Message(err)+"\n"+w.branch+" requires signatures, so wbbot's commits cannot be merged into it.")
	default:
		w.Warn("signing", "No signed commit: "+ghapp.Message(err)+"\nThis matters only for branches that require signatures.")
	}
}

func (w *writer) fold(ctx context.Context) {
	if w.thread == 0 {
		w.Warn("folding", "Not tried, as there is no issue or pull request to comment on. Open one, and run this again.")
		return
	}
	w.commented = true
	comment, err := w.repo.Post(ctx, w.thread, 0, w.commentBody())
	if w.commentID = comment.ID; err != nil {
		w.Fail("folding", fmt.Sprintf("The App cannot comment on #%d: %s\nIt answers every command with a comment.", w.thread, ghapp.Message(err)))
	} else if err := w.repo.Minimize(ctx, comment.NodeID); err != nil {
		w.Warn("folding", "The App cannot fold its comment: "+ghapp.Message(err)+"\nOutdated reviews and findings will stay unfolded.")
	} else {
		w.OK("folding", "a comment was folded, as outdated reviews will be")
	}
}

func (w *writer) removeRef(ctx context.Context) {
	if len(w.pushed) == 0 {
		return
	}
	// By git, and not by REST, which need not know of a ref outside heads and tags.
	var err error
	for _, sha := range w.pushed {
		if err = w.repo.Git().Delete(ctx, w.ref(), sha); !errors.Is(err, gitops.ErrRefMoved) {
			break
		}
	}
	if err != nil {
		w.Fail("clean-up", w.ref()+" may be left: "+ghapp.Message(err)+"\nRemove it with: git push origin :"+w.ref())
	} else {
		w.OK("clean-up", w.ref()+" is gone")
	}
}

func (w *writer) removeComment(ctx context.Context) {
	if !w.commented {
		return
	}
	id, err := w.findComment(ctx)
	if id != 0 {
		err = w.repo.DeleteComment(ctx, id)
	}
	if err != nil {
		w.Fail("clean-up", fmt.Sprintf("The comment on #%d may be left: %s\nDelete it by hand.", w.thread, ghapp.Message(err)))
	} else {
		w.OK("clean-up", fmt.Sprintf("the comment on #%d is gone", w.thread))
	}
}

// findComment returns the ID of the trial's comment, or 0. If the reply to posting it was lost, it searches.
func (w *writer) findComment(ctx context.Context) (int64, error) {
	if w.commentID != 0 {
		return w.commentID, nil
	}
	bot, err := w.repo.BotLogin(ctx)
	if err != nil {
		return 0, err
	}
	const clockSkew = time.Hour
	comments, err := w.repo.Comments(ctx, w.thread, ghref.InConversation, time.Now().Add(-clockSkew))
	for _, c := range comments {
		if c.Author == bot && c.Body == w.commentBody() {
			return c.ID, nil
		}
	}
	return 0, err
}
