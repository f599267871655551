package localhub

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// Commit is one commit, with the paths that it changed against its first parent.
type Commit struct {
	SHA, Tree                string
	Parents                  []string
	Author, Committer        Signature
	Message                  string
	Added, Modified, Removed []string
	// Verified is set for a commit that the hub signed, which it does only in the Git Data API.
	Verified bool
}

// Signature says who made a commit, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Log lists the history of rev, newest first.
func (r *Repo) Log(rev string) ([]Commit, error) {
	defer r.hub.lock()()
	sha, err := r.resolve(rev)
	if err != nil {
		return nil, err
	}
	return r.log(sha)
}

func (r *Repo) log(revs ...string) ([]Commit, error) {
	const format, headerFields = "%H%x00%T%x00%P%x00%an%x00%ae%x00%at%x00%cn%x00%ce%x00%ct%x00%B", 10
	args := []string{"log", "-z", "--format=" + format, "--name-status", "--no-renames", "--diff-merges=first-parent"}
	out, err := r.git(append(append(args, revs...), "--")...)
	var commits []Commit
	for f := strings.Split(out, "\x00"); len(f) >= headerFields; {
		c := Commit{
			SHA: f[0], Tree: f[1], Parents: strings.Fields(f[2]),
			Author: parseSignature(f[3:6]), Committer: parseSignature(f[6:9]), Message: f[9], Verified: r.signed[f[0]],
		}
		// Pairs of a one-letter status and a path follow, up to the next commit's SHA.
		for f = f[headerFields:]; len(f) >= 2 && len(strings.TrimSpace(f[0])) == 1; f = f[2:] {
			switch strings.TrimSpace(f[0]) {
			case "A":
				c.Added = append(c.Added, f[1])
			case "D":
				c.Removed = append(c.Removed, f[1])
			default:
				c.Modified = append(c.Modified, f[1])
			}
		}
		commits = append(commits, c)
	}
	return commits, err
}

func parseSignature(fields []string) Signature {
	seconds, _ := strconv.ParseInt(fields[2], 10, 64)
	return Signature{Name: fields[0], Email: fields[1], When: time.Unix(seconds, 0).UTC()}
}

func (s Signature) json() *github.CommitAuthor {
	return &github.CommitAuthor{Name: new(s.Name), Email: new(s.Email), Date: stamp(s.When)}
}

func (r *Repo) commitJSON(c Commit) *github.RepositoryCommit {
	view := &github.RepositoryCommit{
		SHA:     new(c.SHA),
		URL:     new(r.apiURL() + "/commits/" + c.SHA),
		HTMLURL: new(r.htmlURL() + "/commit/" + c.SHA),
		Commit: &github.Commit{
			Author: c.Author.json(), Committer: c.Committer.json(),
			Message: new(strings.TrimSuffix(c.Message, "\n")), Tree: &github.Tree{SHA: new(c.Tree)},
			Verification: &github.SignatureVerification{Verified: new(c.Verified), Reason: new("unsigned")},
		},
	}
	if c.Verified {
		view.Commit.Verification.Reason = new("valid")
	}
	for _, parent := range c.Parents {
		view.Parents = append(view.Parents, &github.Commit{SHA: new(parent)})
	}
	return view
}

func (r *Repo) readCommitJSON(sha string) (*github.RepositoryCommit, error) {
	commits, err := r.log("-n", "1", sha)
	if err != nil {
		return nil, err
	}
	return r.commitJSON(commits[0]), nil
}

func getCommit(c *call) reply {
	sha, err := c.repo.resolve(c.PathValue("ref"))
	if err != nil {
		return problem(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.PathValue("ref"))
	}
	if c.accepts("sha") {
		return mediaReply("sha", []byte(sha))
	}
	view, err := c.repo.readCommitJSON(sha)
	if err != nil {
		return serverError(err)
	}
	return ok(view)
}

func compareCommits(c *call) reply {
	from, to, _ := strings.Cut(c.PathValue("range"), "...")
	base, baseErr := c.repo.resolve(from)
	head, headErr := c.repo.resolve(to)
	if baseErr != nil || headErr != nil {
		return notFound()
	}
	mergeBase := c.repo.mergeBase(base, head)
	if mergeBase == "" {
		return problem(http.StatusNotFound, fmt.Sprintf("No common ancestor between %s and %s.", from, to))
	}
	if c.accepts("diff") {
		return diffReply(c.repo, base, head)
	}
	comparison, err := c.repo.comparisonJSON(base, head, mergeBase)
	if err != nil {
		return serverError(err)
	}
	return ok(comparison)
}

func listBranchesAtCommit(c *call) reply {
	names, err := c.repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", c.PathValue("sha"), "refs/heads")
	if err != nil {
		return notFound()
	}
	branches := []*github.BranchCommit{}
	for name := range strings.FieldsSeq(names) {
		branches = append(branches, &github.BranchCommit{Name: &name})
	}
	return ok(branches)
}

func diffReply(r *Repo, base, head string) reply {
	diff, err := r.diff(base, head)
	if err != nil {
		return serverError(err)
	}
	return mediaReply("diff", []byte(diff))
}

func (r *Repo) comparisonJSON(base, head, mergeBase string) (*github.CommitsComparison, error) {
	const maxListed, maxFiles = 250, 300
	counts, err := r.git("rev-list", "--left-right", "--count", base+"..."+head)
	if err != nil {
		return nil, err
	}
	var behind, ahead int
	if _, err := fmt.Sscan(counts, &behind, &ahead); err != nil {
		return nil, err
	}
	status := "diverged"
	switch {
	case base == head:
		status = "identical"
	case behind == 0:
		status = "ahead"
	case ahead == 0:
		status = "behind"
	}
	view := &github.CommitsComparison{Status: &status, AheadBy: &ahead, BehindBy: &behind, TotalCommits: &ahead}
	if view.BaseCommit, err = r.readCommitJSON(base); err != nil {
		return nil, err
	}
	if view.MergeBaseCommit, err = r.readCommitJSON(mergeBase); err != nil {
		return nil, err
	}
	files, err := parseDiff(r.diff(base, head))
	if err != nil {
		return nil, err
	}
	for _, file := range files[:min(len(files), maxFiles)] {
		view.Files = append(view.Files, fileJSON(file))
	}
	commits, err := r.log("--reverse", "-n", strconv.Itoa(maxListed), base+".."+head)
	for _, c := range commits {
		view.Commits = append(view.Commits, r.commitJSON(c))
	}
	return view, err
}
