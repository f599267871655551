package render

import (
	"fmt"
	"strings"

	"wbbot/internal/bot/command"
	"wbbot/internal/bot/thread"
)

// Offer is a command that makes sense for a run now. A comment names it, and the run's page has a button for it.
type Offer struct {
	Verb    command.Verb
	Switch  string // such as --pr
	Command string // as it is typed
	Button  string // empty if the page needs none

	// does is what the comment's last line says of it. It is empty if the comment names the command elsewhere, or not at all.
	does string
}

func offer(run *thread.Run, verb command.Verb, switched, button, does string) Offer {
	return Offer{verb, switched, joined(" ", fmt.Sprintf("/wb %s r%d", verb, run.Tag), switched), button, does}
}

func (p Page) offersFor(run *thread.Run) (all []Offer) {
	send := offer(run, command.Send, "", "Send", "asks for more")
	send.Command += " TEXT"
	cancel := offer(run, command.Cancel, "", "Cancel the run", "")
	switch {
	case run.IsLive():
		send.does = ""
		return []Offer{send, cancel}
	case run.IsParked():
		return []Offer{cancel}
	case run.Phase != thread.Done || run.ContinuedBy != 0:
		return nil
	}
	if all = p.changeOffers(run); run.PlatformID != "" {
		all = append(all, send)
	}
	retry := offer(run, command.Retry, "", "Retry", "")
	if !run.Completed() {
		retry.does = "starts again"
	}
	return append(all, retry)
}

func (p Page) changeOffers(run *thread.Run) []Offer {
	if !run.OffersChanges() || run.Applied != "" {
		return nil
	}
	return append(p.applyOffers(run), offer(run, command.Changes, "", "", "shows the diff"))
}

// applyOffers are the forms of /wb apply that can succeed. After a delivery that fell short, [Page.problem] explains them.
func (p Page) applyOffers(run *thread.Run) []Offer {
	button, does := "Open a pull request", "opens a pull request"
	if p.Thread.IsPull {
		button, does = "Commit the changes", "commits the changes here"
	}
	asPull := offer(run, command.Apply, "--pr", "Open a pull request", "")
	last := thread.Pushed
	if run.Delivery != nil {
		last = run.Delivery.Verdict
	}
	switch last {
	case thread.Pushed:
		if run.Pull != 0 || run.Target.Foreign {
			return nil
		}
		return []Offer{offer(run, command.Apply, "", button, does)}
	case thread.Protected, thread.NeedsWorkflows:
		return []Offer{offer(run, command.Apply, "--protected", "Apply, with the protected changes", "")}
	case thread.HeadGone, thread.HeadIsDefault:
		return []Offer{asPull}
	case thread.Unverified:
		return []Offer{offer(run, command.Apply, "", "Apply, though it is not verified", "")}
	case thread.PushRefused:
		return []Offer{offer(run, command.Apply, "", "Push again", ""), asPull}
	case thread.Undelivered:
		return []Offer{offer(run, command.Apply, "", "Push again", "")}
	default:
		return nil
	}
}

// offers is a comment's last line.
func offers(all []Offer) string {
	var named []string
	for _, o := range all {
		if o.does != "" {
			named = append(named, "`"+o.Command+"` "+o.does)
		}
	}
	if len(named) == 0 {
		return ""
	}
	return "Next: " + strings.Join(named, " · ")
}
