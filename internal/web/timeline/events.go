package timeline

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/text/markdown"
	"wbbot/internal/workbenches"
)

// fetchesPerPage is how many pages of the platform's make one of ours.
const fetchesPerPage = 10

// ReadEvents reads a page of a run's events, after a sequence. Events do not say who answered what, but the bot's requests do.
func ReadEvents(ctx context.Context, platform *workbenches.Client, id string, after int64, requests []*thread.Request) (Page, error) {
	var all []workbenches.Event
	more, size := true, 0
	for fetch, last := 0, after; more && fetch < fetchesPerPage && size < 4*pageBytes; fetch++ {
		events, err := platform.Events(ctx, id, last)
		if err != nil {
			return Page{Next: after}, err
		}
		for _, event := range events {
			last, size = event.Sequence, size+len(event.Data)
		}
		all, more = append(all, events...), len(events) == workbenches.EventPageSize
	}
	return FromEvents(all, after, more, requests), nil
}

// FromEvents reads the events that follow a sequence.
func FromEvents(events []workbenches.Event, after int64, more bool, requests []*thread.Request) Page {
	r := eventReader{requests: map[string]*thread.Request{}}
	for _, request := range requests {
		r.requests[request.Asked.ID] = request
	}
	for _, event := range events {
		r.addEvent(event)
		after = event.Sequence
	}
	return r.page(after, more)
}

type eventReader struct {
	builder
	requests  map[string]*thread.Request // by the platform's ID
	messageID string
	message   strings.Builder // the latest so far
}

// details are the fields that entries show, of all kinds of event.
type details struct {
	workbenches.Request
	Text, Name, Title, Target, Status, Revision string
	Index                                       int
}

func (r *eventReader) addEvent(event workbenches.Event) {
	e := Entry{Start: event.Sequence - 1, Clock: event.Timestamp.UTC().Format(time.TimeOnly), Kind: Note}
	switch d := workbenches.Payload[details](event); event.Type {
	case workbenches.EventOutputText:
		r.addText(e, d)
	case workbenches.EventToolStarted:
		e.Kind, e.Title, e.Text, e.Open = Command, toolName(d), cmp.Or(d.Target, d.Title), d.ID != ""
		r.begin(d.ID, e)
	case workbenches.EventToolCompleted:
		r.endTool(e, d)
	case workbenches.EventQuestionAnswered, workbenches.EventInputAccepted, workbenches.EventInputRejected:
		if request := cmp.Or(r.requests[d.ID], &thread.Request{}); request.Answer != nil || event.Type == workbenches.EventQuestionAnswered {
			r.addAnswer(e, request.Asked, *cmp.Or(request.Answer, &thread.Answer{}))
		}
	default:
		if e.Kind, e.Title, e.Text = describe(event.Type, d); e.Kind != "" {
			r.add(e)
		}
	}
}

func toolName(d details) string {
	if d.Name == "bash" {
		return "$"
	}
	return markdown.OneLine(d.Name, 80)
}

func (r *eventReader) addText(e Entry, d details) {
	if last := r.latest(); last == nil || last.Kind != Message || d.ID != r.messageID {
		r.message, r.messageID, e.Kind = strings.Builder{}, d.ID, Message
		r.add(e)
	}
	r.message.WriteString(d.Text)
	r.latest().Text, r.latest().last = r.message.String(), e.Start
}

func (r *eventReader) endTool(e Entry, d details) {
	command := r.end(d.ID, e.Start)
	if d.Status != "failed" {
		return
	}
	if command == nil {
		e.Kind, e.Title, e.Text = Command, toolName(d), d.Target
		r.add(e)
		command = r.latest()
	}
	command.Result, command.Output, command.Failed = "failed", d.Message, true
}

func (r *eventReader) addAnswer(e Entry, asked workbenches.Request, answer thread.Answer) {
	var lines []string
	for _, choices := range answer.Choices {
		lines = append(lines, strings.Join(choices, ", "))
	}
	e.Kind, e.Title, e.Text = Reply, cmp.Or(decisions[answer.Decision], "Answered")+by(answer.By), strings.Join(lines, "\n")
	switch last := r.latest(); {
	case answer.Decision != "":
		e.Text = permission(asked.Action, strings.Join(asked.Resources, " "))
	case len(asked.Questions) > 0 && last != nil && (last.Kind != Asked || !strings.HasPrefix(last.Text, asked.Questions[0].Question)):
		e.Text = inReplyTo(asked.Questions[0].Question, e.Text)
	}
	r.add(e)
}

// describe words an event that needs no other. The kind is empty for one that is not shown.
func describe(event workbenches.EventType, d details) (kind Kind, title, text string) {
	switch event {
	case workbenches.EventRepositoryReady:
		return Note, fmt.Sprintf("Checked out %.7s", d.Revision), ""
	case workbenches.EventTurnStarted:
		return Note, fmt.Sprintf("Turn %d began", d.Index), ""
	case workbenches.EventInputRequested:
		return Asked, askedPermission + markdown.OneLine(d.Action, 80), strings.Join(d.Resources, "\n")
	case workbenches.EventQuestionRequested:
		var asked []string
		for _, question := range d.Questions {
			asked = append(asked, question.Question)
		}
		return Asked, askedQuestion, strings.Join(asked, "\n")
	case workbenches.EventInputDelivered:
		return Reply, "Got a message", d.Text
	case workbenches.EventRunCompleted:
		return Good, "Completed", ""
	case workbenches.EventRunCancelled:
		return Note, "Stopped", ""
	case workbenches.EventRunFailed:
		return Bad, "Failed", d.Message
	default:
		return "", "", ""
	}
}
