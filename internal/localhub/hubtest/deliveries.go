package hubtest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"wbbot/internal/localhub"
)

// A payloadSchema describes one action of one event.
type payloadSchema struct {
	*openapi3.Schema
	required []string // at the top; below it, the hub may leave fields out, as in an answer
}

func (d *description) payloadSchema(event, action string) (*payloadSchema, error) {
	name := strings.TrimSuffix(strings.ReplaceAll(event+"-"+action, "_", "-"), "-")
	d.mu.Lock()
	defer d.mu.Unlock()
	if known := d.payloads[name]; known != nil {
		return known, nil
	}
	body := d.events[name].Get("post.requestBody")
	schema, err := d.jsonSchema(body, answer)
	if err != nil {
		return nil, err
	} else if schema == nil {
		return nil, errors.New("there is no such event")
	}
	made := &payloadSchema{Schema: schema}
	for _, field := range d.follow(body.Get("content.application/json.schema")).Get("required").Array() {
		made.required = append(made.required, field.Str)
	}
	d.payloads[name] = made
	return made, nil
}

func (d *description) checkDelivery(delivery localhub.Delivery) error {
	if delivery.Redelivery { // a copy, which a test may have spoiled on purpose
		return nil
	}
	schema, err := d.payloadSchema(delivery.Event, delivery.Action)
	if err == nil {
		err = schema.check(string(delivery.Payload))
	}
	if err != nil {
		return fmt.Errorf("the event %s %s: %w", delivery.Event, delivery.Action, err)
	}
	return nil
}

func (s *payloadSchema) check(payload string) error {
	fields := gjson.Parse(payload).Map()
	for _, name := range s.required {
		if !fields[name].Exists() {
			return fmt.Errorf("the payload lacks %q", name)
		}
	}
	return checkJSON("payload", s.Schema, payload)
}
