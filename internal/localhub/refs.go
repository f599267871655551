package localhub

import (
	"strings"

	"github.com/google/go-github/v62/github"
)

// refTarget is zeroSHA for a ref that does not exist.
func (r *Repo) refTarget(ref string) string {
	sha, err := trimmed(r.git("show-ref", "--verify", "--hash", ref))
	if err != nil {
		return zeroSHA
	}
	return sha
}

func (r *Repo) refJSON(ref, sha string) github.Reference {
	return github.Reference{
		Ref: &ref, URL: new(r.apiURL() + "/git/" + ref),
		Object: &github.GitObject{Type: new("commit"), SHA: &sha, URL: new(r.apiURL() + "/git/commits/" + sha)},
	}
}

func getRef(c *call) reply {
	ref := "refs/" + c.PathValue("ref")
	sha := c.repo.refTarget(ref)
	if sha == zeroSHA {
		return notFound()
	}
	return ok(c.repo.refJSON(ref, sha))
}

func createRef(c *call) reply {
	var input struct{ Ref, SHA string }
	switch {
	case !c.decode(&input):
		return badJSON()
	case !strings.HasPrefix(input.Ref, "refs/") || strings.Count(input.Ref, "/") < 2:
		return unprocessable("Reference name must start with 'refs/' and have at least two slashes.")
	case c.repo.objectType(input.SHA) != "commit":
		return unprocessable("Object does not exist")
	case c.repo.refTarget(input.Ref) != zeroSHA:
		return unprocessable("Reference already exists")
	}
	return c.moveRef(refUpdate{zeroSHA, input.SHA, input.Ref}, created(c.repo.refJSON(input.Ref, input.SHA)))
}

func updateRef(c *call) reply {
	var input struct {
		SHA   string
		Force bool
	}
	ref := "refs/" + c.PathValue("ref")
	old := c.repo.refTarget(ref)
	switch {
	case !c.decode(&input):
		return badJSON()
	case old == zeroSHA:
		return unprocessable("Reference does not exist")
	case c.repo.objectType(input.SHA) != "commit":
		return unprocessable("Object does not exist")
	case !input.Force && c.repo.mergeBase(old, input.SHA) != old:
		return unprocessable("Update is not a fast forward")
	}
	return c.moveRef(refUpdate{old, input.SHA, ref}, ok(c.repo.refJSON(ref, input.SHA)))
}

func deleteRef(c *call) reply {
	ref := "refs/" + c.PathValue("ref")
	old := c.repo.refTarget(ref)
	switch {
	case old == zeroSHA:
		return unprocessable("Reference does not exist")
	case ref == heads+DefaultBranch:
		return unprocessable("Cannot delete the default branch")
	}
	return c.moveRef(refUpdate{old, zeroSHA, ref}, noContent())
}

func (c *call) moveRef(u refUpdate, success reply) reply {
	veto, err := c.repo.judge(u, c.token, nil)
	switch {
	case err != nil:
		return serverError(err)
	case veto != nil:
		return unprocessable(veto.cause)
	case strings.HasPrefix(u.ref, "refs/pull/"):
		return unprocessable("refs/pull/* is read-only.")
	}
	if _, err := c.repo.git("update-ref", u.ref, u.new, u.old); err != nil {
		return unprocessable("Reference update failed")
	}
	if err := c.repo.announcePushes(BotLogin); err != nil {
		return serverError(err)
	}
	return success
}
