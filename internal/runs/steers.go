package runs

import (
	"wbbot/internal/bot/render"
	"wbbot/internal/bot/thread"
	"wbbot/internal/workbenches"
)

// noteSteer remembers a steering message that the engine has taken, until an event says what became of it.
// The hosted platform's events do not say which message they are about.
func (t *step) noteSteer(run *thread.Run, commandID string, message thread.Message) {
	if !t.Embedded {
		return
	}
	if run.Steers == nil {
		run.Steers = map[string]thread.Message{}
	}
	run.Steers[commandID] = message
}

// settleSteer acts on an event that delivers or rejects a steering message.
func (t *step) settleSteer(run *thread.Run, event workbenches.Event) {
	rejected := event.Type == workbenches.EventInputRejected
	if !rejected && event.Type != workbenches.EventInputDelivered {
		return
	}
	input := workbenches.Payload[workbenches.InputData](event)
	message, known := run.Steers[input.ID]
	delete(run.Steers, input.ID)
	switch {
	case !rejected || input.Kind != string(workbenches.CommandSteer):
	case known:
		t.rejected(run, message, input.Code)
	case run.LastSteer.Source != "":
		t.reply(run.LastSteer, render.NotTaken(run, workbenches.CommandSteer, input.Code))
		run.LastSteer = thread.Origin{}
	}
}

// queueSteer makes a steering message the run's next turn. It found no turn under way, as when the patch was being verified.
func (t *step) queueSteer(run *thread.Run, message thread.Message) {
	message.Key, message.Command.Kind = message.Key+"/queued", workbenches.CommandQueue
	t.queueMessage(run, message)
}
