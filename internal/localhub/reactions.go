package localhub

import (
	"slices"

	"github.com/google/go-github/v62/github"
)

// Reaction is one account's emoji on a comment.
type Reaction struct {
	ID      int64
	User    string
	Content string // as the API spells it, such as "eyes" or "-1"
}

var reactionContents = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

// HasReaction reports whether anyone reacted with content.
func (c Comment) HasReaction(content string) bool {
	return slices.ContainsFunc(c.Reactions, func(r Reaction) bool { return r.Content == content })
}

func (h *Hub) reactionJSON(r Reaction) *github.Reaction {
	return &github.Reaction{ID: new(r.ID), User: h.userJSON(r.User), Content: new(r.Content)}
}

func createReaction(c *call) reply {
	var input struct{ Content string }
	switch {
	case !c.decode(&input):
		return badJSON()
	case c.thread.info.Locked:
		return lockedReply()
	case !slices.Contains(reactionContents, input.Content):
		return failure(invalid("Reaction", "content", "content is not included in the list"))
	}
	for _, r := range c.comment.Reactions {
		if r.User == BotLogin && r.Content == input.Content {
			return ok(c.hub.reactionJSON(r))
		}
	}
	r := Reaction{ID: c.hub.nextID(), User: BotLogin, Content: input.Content}
	c.comment.Reactions = append(c.comment.Reactions, r)
	c.hub.notify()
	return created(c.hub.reactionJSON(r))
}
