package lfs

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// In git's pkt-line format, a packet starts with its whole length in four hex digits, and "0000" ends a section.
// go-git has this too, but the worker does not link that library.
const (
	lengthBytes     = 4
	maxPayloadBytes = 65516
	endOfSection    = "0000"
)

// packetReader reads the payloads of one section as a stream.
type packetReader struct {
	from  *bufio.Reader
	left  int // of the current packet
	ended bool
}

// section begins the next section.
func (r *packetReader) section() io.Reader {
	r.ended = false
	return r
}

func (r *packetReader) Read(p []byte) (int, error) {
	for r.left == 0 && !r.ended {
		var digits [lengthBytes]byte
		if _, err := io.ReadFull(r.from, digits[:]); err != nil {
			return 0, io.ErrUnexpectedEOF
		}
		length, err := strconv.ParseUint(string(digits[:]), 16, 16)
		if err != nil || length > 0 && length < lengthBytes {
			return 0, fmt.Errorf("%q is no packet's length", digits)
		}
		r.left, r.ended = max(int(length)-lengthBytes, 0), length == 0
	}
	if r.ended {
		return 0, io.EOF
	}
	n, err := io.ReadFull(r.from, p[:min(len(p), r.left)])
	if r.left -= n; err != nil {
		return n, io.ErrUnexpectedEOF
	}
	return n, nil
}

// lines reads a section of text, with a line in each packet. It fails with [io.EOF] if the stream has ended before it.
func (r *packetReader) lines() (lines []string, err error) {
	if _, err := r.from.Peek(1); err != nil {
		return nil, err
	}
	// A path may hold a newline, so each read takes one packet.
	for section, packet := r.section(), make([]byte, maxPayloadBytes); ; {
		n, err := section.Read(packet)
		if r.ended {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, strings.TrimSuffix(string(packet[:n]), "\n"))
	}
}

type packetWriter struct{ to *bufio.Writer }

func (w packetWriter) Write(p []byte) (int, error) {
	for payload := range slices.Chunk(p, maxPayloadBytes) {
		if _, err := fmt.Fprintf(w.to, "%04x%s", lengthBytes+len(payload), payload); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// lines writes lines, and ends the section.
func (w packetWriter) lines(lines ...string) error {
	for _, line := range lines {
		_, _ = w.Write([]byte(line + "\n")) // Flush reports a failure
	}
	_, _ = w.to.WriteString(endOfSection)
	return w.to.Flush()
}
