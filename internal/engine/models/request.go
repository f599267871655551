package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// The paths below a proxy, one for each API.
const (
	messagesPath  = "/messages"
	chatPath      = "/chat/completions"
	responsesPath = "/responses"
)

// extras pick another model or price, run on after the reply, or reach the network from the provider's side.
var extras = []string{
	"models", "route", "preset", "fallbacks", "service_tier", "speed", "inference_geo",
	"background", "container", "mcp_servers", "plugins", "web_search_options",
}

// admit returns the body to send on. It is encoded anew, so that the provider reads what was checked.
func (r Route) admit(path string, body []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	var model string
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["model"], &model) != nil {
		return nil, errors.New("a call must be a JSON object that names its model")
	}
	if model != r.Name {
		return nil, fmt.Errorf("this run may call only the model %s", r.Name)
	}
	if err := checkTools(fields["tools"]); err != nil {
		return nil, err
	}
	for _, name := range extras {
		delete(fields, name)
	}
	if path == chatPath && string(fields["stream"]) == "true" {
		fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	return json.Marshal(fields)
}

func checkTools(encoded json.RawMessage) error {
	var tools []map[string]json.RawMessage // a struct would also take "Type"
	if encoded != nil && json.Unmarshal(encoded, &tools) != nil {
		return errors.New("tools must be a list of objects")
	}
	for _, tool := range tools {
		if !slices.Contains([]string{"", "null", `"custom"`, `"function"`}, string(tool["type"])) {
			return errors.New("this run may not use tools that the provider executes, such as web search")
		}
	}
	return nil
}
