package control

import "wbbot/internal/localhub/state"

// Comment adds to the conversation as a person.
func (t *Thread) Comment(user, body string) state.Comment {
	defer t.lock()()
	return t.state.AddComment(state.Comment{User: user, Body: body}).Clone()
}

// EditComment rewrites anyone's comment of either kind, as user.
func (t *Thread) EditComment(id int64, user, body string) error {
	defer t.lock()()
	c, err := t.state.FindComment(id)
	if err == nil {
		t.state.EditComment(c, user, body)
	}
	return err
}

// DeleteComment removes anyone's comment of either kind, as user.
func (t *Thread) DeleteComment(id int64, user string) error {
	defer t.lock()()
	c, err := t.state.FindComment(id)
	if err == nil {
		t.state.DeleteComment(c, user)
	}
	return err
}

// Comments lists the comments of both kinds, oldest first.
func (t *Thread) Comments() []state.Comment {
	defer t.lock()()
	copies := make([]state.Comment, len(t.state.Comments))
	for i, c := range t.state.Comments {
		copies[i] = c.Clone()
	}
	return copies
}
