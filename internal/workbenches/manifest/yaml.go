package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wbbot/internal/text/yamlfile"
)

const maxYAMLBytes = 64 << 10

// Text decodes a file as editors save it: with a byte order mark, or CRLF. Other bytes stay, as a script needs.
func Text(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))), err
}

// lines says where the keys of a file are.
type lines yamlfile.Places

// of returns the line of a key such as mcps[0].url or, if that is missing, of the nearest one around it.
func (l lines) of(key string) int {
	for ; key != ""; key = key[:max(strings.LastIndexAny(key, ".["), 0)] {
		if place, found := l[key]; found {
			return place.Line
		}
	}
	return 1
}

var keyOfLine = regexp.MustCompile(`^[\s-]*([\w.-]{1,80}):(?:\s(.*))?$`)

// readYAML hands a file's one document to read. Its error joins an [*Error] for each mistake.
func readYAML(file, source string, read func(yamlfile.Value)) (lines, error) {
	if len(source) > maxYAMLBytes {
		return nil, &Error{file, 1, "the YAML is larger than 64 KiB"}
	}
	written := strings.Split(source, "\n")
	if i := slices.IndexFunc(written, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return nil, &Error{file, i + 1, "the text is not UTF-8; save the file as that"}
	}
	parsed := false
	places, err := yamlfile.ReadMerged(yamlfile.File{Content: []byte(source)}, yamlfile.File{}, func(top yamlfile.Value) {
		parsed = true
		read(top)
	})
	if err == nil && !parsed {
		return nil, &Error{file, 1, "the YAML is empty"}
	}
	var located []error
	for _, one := range parts(errors.Unwrap(err)) {
		mistake, ok := errors.AsType[*yamlfile.Mistake](one)
		if !ok {
			mistake = yamlfile.Locate(one)
		}
		if !parsed && mistake.Line <= len(written) {
			mistake.Cause = withKey(mistake.Cause, written[mistake.Line-1])
		}
		located = append(located, &Error{file, mistake.Line, mistake.Cause})
	}
	return lines(places), errors.Join(located...)
}

// withKey adds the key on a line to the parser's words, which name none.
func withKey(cause, line string) string {
	match := keyOfLine.FindStringSubmatch(line)
	if match == nil {
		return cause
	}
	if strings.Contains(match[2]+" ", ": ") && strings.Contains(cause, "mapping value is not allowed") {
		cause += `; a value that has ": " in it needs quotes`
	}
	return "at " + match[1] + ", " + cause
}

// WithoutMCPs returns pkg, whose manifest is m, with the MCP servers taken out of that manifest.
func WithoutMCPs(pkg Package, m *Manifest) (Package, error) {
	if len(m.MCPs) == 0 {
		return pkg, nil
	}
	content, _ := pkg.File(File)
	source, err := Text(content)
	if err != nil {
		return pkg, err
	}
	var keys yaml.MapSlice
	if err := yaml.UnmarshalWithOptions([]byte(source), &keys, yaml.UseOrderedMap()); err != nil {
		return pkg, err
	}
	keys = slices.DeleteFunc(keys, func(item yaml.MapItem) bool { return item.Key == "mcps" })
	if content, err = yaml.MarshalWithOptions(keys, yaml.JSON()); err != nil {
		return pkg, err
	}
	pkg.Files = slices.Clone(pkg.Files)
	pkg.Files[slices.IndexFunc(pkg.Files, func(file Entry) bool { return file.Path == File })].Content = content
	if left, err := Load(pkg); err != nil || len(left.MCPs) > 0 {
		return pkg, errors.New("its MCP servers cannot be left out: remove mcps from " + File)
	}
	return pkg, nil
}
