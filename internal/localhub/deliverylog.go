package localhub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// deliveryRetention is how long github.com keeps a delivery; Enterprise Server keeps it longer.
const deliveryRetention = 3 * 24 * time.Hour

// loggedDeliveries lists the attempts that the App can read, newest first.
func (h *Hub) loggedDeliveries() []*Delivery {
	now := h.now()
	logged := where(h.outbox.log, func(d *Delivery) bool { return d.Done() && now.Sub(d.At) < deliveryRetention })
	slices.Reverse(logged)
	return logged
}

// outcome is the value of the status filter that finds the attempt. None finds one that got no answer.
func (d Delivery) outcome() string {
	switch {
	case d.Status >= http.StatusBadRequest:
		return "failure"
	case d.Status >= http.StatusOK:
		return "success"
	}
	return ""
}

func (d Delivery) json() *github.HookDelivery {
	view := &github.HookDelivery{
		ID: &d.ID, GUID: &d.GUID, Event: &d.Event, DeliveredAt: stamp(d.At), Redelivery: &d.Redelivery,
		StatusCode: &d.Status, Status: new("OK"), InstallationID: &d.installationID, RepositoryID: d.repoID,
	}
	if d.Action != "" {
		view.Action = &d.Action
	}
	switch {
	case d.Status == 0:
		view.Status = new("failed to connect to host")
	case d.Status >= http.StatusMultipleChoices:
		view.Status = new(fmt.Sprint("Invalid HTTP Response: ", d.Status))
	}
	return view
}

func listDeliveries(c *call) reply {
	const cursorPrefix = "v1_"
	before, _ := strconv.ParseInt(strings.TrimPrefix(c.query("cursor"), cursorPrefix), 10, 64)
	status := c.query("status")
	rest := where(c.hub.loggedDeliveries(), func(d *Delivery) bool {
		return (before == 0 || d.ID < before) && (status == "" || status == d.outcome())
	})
	views := []*github.HookDelivery{}
	for _, d := range rest[:min(len(rest), c.pageSize())] {
		views = append(views, d.json())
	}
	if len(views) == len(rest) {
		return ok(views)
	}
	return ok(views).linking([]string{c.link("next", "cursor", fmt.Sprint(cursorPrefix, rest[len(views)-1].ID))})
}

func onDelivery(e func(*call, Delivery) reply) endpoint {
	return asApp(func(c *call) reply {
		id := c.number("id")
		if d := find(c.hub.loggedDeliveries(), func(d *Delivery) bool { return d.ID == id }); d != nil {
			return e(c, *d)
		}
		return notFound()
	})
}

func getDelivery(_ *call, d Delivery) reply {
	view := d.json()
	view.Request = &github.HookRequest{
		Headers:    map[string]string{"X-GitHub-Event": d.Event, "X-GitHub-Delivery": d.GUID},
		RawPayload: new(json.RawMessage(d.Payload)),
	}
	return ok(view)
}

func attemptDelivery(c *call, d Delivery) reply {
	c.hub.redeliver(d)
	return jsonReply(http.StatusAccepted, struct{}{})
}

func getHookConfig(c *call) reply {
	return ok(github.HookConfig{URL: new(c.hub.outbox.url), ContentType: new("json"), InsecureSSL: new("0"), Secret: new("********")})
}
