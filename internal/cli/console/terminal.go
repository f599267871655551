package console

import (
	"bufio"
	"context"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Terminal returns a writer for text that a run may have written, which cannot command the terminal through it.
// Close writes what is left of a character that was cut short.
func Terminal(out io.Writer) io.WriteCloser { return transform.NewWriter(out, runes.Map(harmless)) }

// harmless replaces a character that would command a terminal, or reorder the text around it, with a visible one.
func harmless(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return '␀' + r // Unicode's pictures of the control characters are in the same order
	case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
		return unicode.ReplacementChar
	default:
		return r
	}
}

// Lines gives the lines of stdin, without the space around them, and is closed at its end.
func Lines(ctx context.Context, stdin io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(stdin); ; {
			line, err := reader.ReadString('\n')
			if line != "" {
				select {
				case lines <- strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")):
				case <-ctx.Done():
					return
				}
			}
			if err != nil {
				return
			}
		}
	}()
	return lines
}
