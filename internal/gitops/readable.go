package gitops

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxReadableBytes bounds the files that are diffed only to be shown.
const maxReadableBytes = 4 << 20

var fileHeader = regexp.MustCompile(`(?m)^diff --git `)

// Readable returns the text that a patch was parsed from, with ordinary hunks in place of the binary ones of text files.
// Git writes those for files with the attribute -diff, such as lock files. The patch needs [Patch.MadeOn].
func (r Remote) Readable(ctx context.Context, p *Patch, text string) (string, error) {
	encoded := Patch{changes: slices.DeleteFunc(slices.Clone(p.changes), func(c change) bool { return c.binary == nil })}
	starts := fileHeader.FindAllStringIndex(text, -1)
	if len(encoded.changes) == 0 || len(starts) != len(p.changes) {
		return text, nil
	}
	objects := newObjects(r)
	defer objects.close()
	base, err := objects.checkout(ctx, p.base)
	if err == nil {
		err = loadSources(ctx, base, &encoded)
	}
	if err != nil {
		return text, err
	}
	var readable strings.Builder
	starts = append(starts, []int{len(text)})
	for i, c := range p.changes {
		section := text[starts[i][0]:starts[i+1][0]]
		if hunks := textHunks(base, c); hunks != "" {
			header, _, _ := strings.Cut(section, "GIT binary patch\n")
			section = header + hunks
		}
		readable.WriteString(section)
	}
	return readable.String(), nil
}

// textHunks returns "" unless the change is a binary one between two texts.
func textHunks(base tree, c change) string {
	source, err := base.get(c.from.path)
	if err != nil || c.binary == nil || c.binary.Size > maxReadableBytes {
		return ""
	}
	before, err := base.objects.content(source)
	if err != nil || len(before) > maxReadableBytes || isBinary(before) {
		return ""
	}
	after, err := editBinary(c, source, before)
	if err != nil || len(after) > maxReadableBytes || isBinary(after) {
		return ""
	}
	return udiff.Unified(c.from.label("a/"), c.to.label("b/"), string(before), string(after))
}

func (s side) label(prefix string) string {
	if !s.exists() {
		return "/dev/null"
	}
	return prefix + s.path
}
