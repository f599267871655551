// Package redact replaces secret values in text. The result does not depend on how the text is cut into writes.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// Marker stands where a secret was.
const Marker = "[redacted]"

// minLength spares values such as "1" and "true", whose replacement would wreck any text.
const minLength = 8

// Secrets is a set of values to hide. The zero value hides nothing.
type Secrets struct{ values [][]byte } // longest first

// New returns the set of values. Each line of a value counts by itself, since a patch or a log prefixes lines.
func New(values ...string) Secrets {
	var s Secrets
	for _, value := range values {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLength {
				s.values = append(s.values, []byte(line))
			}
		}
	}
	slices.SortFunc(s.values, func(a, b []byte) int { return cmp.Compare(len(b), len(a)) })
	return s
}

// IsEmpty reports whether there is nothing to hide.
func (s Secrets) IsEmpty() bool { return len(s.values) == 0 }

// String redacts text.
func (s Secrets) String(text string) string {
	clean, _, _ := s.replace(nil, []byte(text), true)
	return string(clean)
}

// JSON encodes value with its strings redacted and its structure intact.
func (s Secrets) JSON(value any) (json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if err != nil || len(s.values) == 0 {
		return encoded, err
	}
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return nil, err
	}
	return json.Marshal(s.tree(tree))
}

func (s Secrets) tree(node any) any {
	switch node := node.(type) {
	case string:
		return s.String(node)
	case []any:
		for i, child := range node {
			node[i] = s.tree(child)
		}
	case map[string]any:
		for key, child := range node {
			node[key] = s.tree(child)
		}
	}
	return node
}

// replace appends text, redacted, to clean. Unless text is the last, it leaves as rest an end that may be the start of a secret.
func (s Secrets) replace(clean, text []byte, last bool) (_, rest []byte, found bool) {
	starts := [256]bool{}
	for _, secret := range s.values {
		starts[secret[0]] = true
	}
	copied, at := 0, 0
scan:
	for ; at < len(text); at++ {
		if !starts[text[at]] {
			continue
		}
		for _, secret := range s.values {
			if bytes.HasPrefix(text[at:], secret) {
				clean, found = append(append(clean, text[copied:at]...), Marker...), true
				copied = at + len(secret)
				at = copied - 1
				break
			}
			if !last && bytes.HasPrefix(secret, text[at:]) {
				break scan
			}
		}
	}
	return append(clean, text[copied:at]...), text[at:], found
}

// Writer redacts a stream. It holds back only what may be the start of a secret.
type Writer struct {
	Found bool // whether a secret has been replaced

	secrets Secrets
	to      io.Writer
	held    []byte
	clean   []byte // reused from write to write
}

// Writer returns a writer that passes redacted text on to another.
func (s Secrets) Writer(to io.Writer) *Writer { return &Writer{secrets: s, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	if len(w.secrets.values) == 0 {
		return w.to.Write(p)
	}
	w.held = append(w.held, p...)
	return len(p), w.pass(false)
}

// Flush ends the text, and writes what was held back.
func (w *Writer) Flush() error { return w.pass(true) }

func (w *Writer) pass(last bool) error {
	clean, rest, found := w.secrets.replace(w.clean[:0], w.held, last)
	w.clean, w.held, w.Found = clean, w.held[:copy(w.held, rest)], w.Found || found
	_, err := w.to.Write(clean)
	return err
}
