package runner

import "strings"

// Quote sets a command or its output apart in a note to an agent. No line of it can pass for one of the note's.
func Quote(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}
