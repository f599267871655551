package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/registry"
	"wbbot/internal/text/jsonlimit"
	"wbbot/internal/workbenches"
)

const (
	maxBodyBytes = 2 << 20  // a task of 100,000 characters, each escaped
	maxPushBytes = 15 << 20 // a package of 10 MiB in base64
)

func refuse(status int, code, format string, args ...any) error {
	return &workbenches.APIError{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, workbenches.CodeInvalidRequest, format, args...)
}

func notFound(format string, args ...any) error {
	return refuse(http.StatusNotFound, workbenches.CodeNotFound, format, args...)
}

var refusals = []struct {
	cause  error
	status int
	code   string
}{
	{ledger.ErrNoRun, http.StatusNotFound, workbenches.CodeNotFound},
	{ledger.ErrNoSession, http.StatusNotFound, workbenches.CodeNotFound},
	{ledger.ErrSessionBusy, http.StatusConflict, workbenches.CodeConflict},
	{ledger.ErrNoProject, http.StatusNotFound, workbenches.CodeNotFound},
	{ledger.ErrProjectExists, http.StatusConflict, workbenches.CodeConflict},
	{ledger.ErrBranchInUse, http.StatusConflict, workbenches.CodeBranchInUse},
	{ledger.ErrEnded, http.StatusConflict, workbenches.CodeRunTerminal},
	{registry.ErrNotFound, http.StatusNotFound, workbenches.CodeNotFound},
	{registry.ErrInvalid, http.StatusBadRequest, workbenches.CodeInvalidRequest},
	{registry.ErrConflict, http.StatusConflict, workbenches.CodeConflict},
}

// fail answers with an error. One that is no refusal comes from a store, and only the log gets its text.
func (s *Server) fail(c call, err error) {
	refusal, refused := errors.AsType[*workbenches.APIError](err)
	for _, known := range refusals {
		if errors.Is(err, known.cause) {
			refusal, refused = &workbenches.APIError{Status: known.status, Code: known.code, Message: err.Error()}, true
		}
	}
	if !refused {
		refusal = &workbenches.APIError{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "the server cannot use its storage; try again"}
		s.logFault(c, err)
	}
	if refusal.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="wbbot"`)
	}
	_ = reply(c, refusal.Status, workbenches.ErrorReply{Error: *refusal}) // it always encodes
}

func (s *Server) logFault(c call, err error) {
	if c.Context().Err() == nil {
		s.Logger.Error("cannot answer an API request", "route", c.Pattern, "error", err)
	}
}

func reply[Body any](c call, status int, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = c.w.Write(append(encoded, '\n')) // the client may have gone
	return nil
}

func read[Body any](c call, limit int64) (body Body, err error) {
	text, err := io.ReadAll(http.MaxBytesReader(c.w, c.Body, limit))
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return body, tooLarge(limit)
	}
	if err != nil {
		return body, refuse(http.StatusRequestTimeout, workbenches.CodeInvalidRequest, "the body did not arrive in full; send it again")
	}
	if err = jsonlimit.Check(text); errors.Is(err, jsonlimit.ErrTooMany) {
		return body, refuse(http.StatusRequestEntityTooLarge, workbenches.CodeInvalidRequest, "the body %v", err)
	} else if err == nil {
		err = json.Unmarshal(text, &body)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return body, invalid("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the body"), mismatch.Value)
	}
	if err != nil {
		return body, invalid("the body is not valid: %v", err)
	}
	return body, nil
}

func tooLarge(limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, workbenches.CodeInvalidRequest, "the body is larger than %d MiB", limit>>20)
}

// checkText refuses text that is blank or too long.
func checkText(field, text string, limit int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > limit {
		return invalid("%s must have 1 to %d characters", field, limit)
	}
	return nil
}

// number reads a parameter of the query.
func (c call) number(name string, fallback, lowest, highest int64) (int64, error) {
	written := c.URL.Query().Get(name)
	if written == "" {
		return fallback, nil
	}
	value, err := strconv.ParseInt(written, 10, 64)
	if err != nil || value < lowest || value > highest {
		return 0, invalid("%s must be a whole number from %d to %d", name, lowest, highest)
	}
	return value, nil
}

// each converts a list. The result is never nil, which JSON would write as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func listOf[Item any](items []Item) []Item { return append([]Item{}, items...) }

// orNull returns nil for the zero value.
func orNull[Value comparable](value Value) *Value {
	var zero Value
	if value == zero {
		return nil
	}
	return &value
}
