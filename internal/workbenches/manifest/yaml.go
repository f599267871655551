package manifest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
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

// decodeYAML fills in *value from one document, and returns the document for finding lines.
func decodeYAML[Value any](file, source string, value *Value, options ...yaml.DecodeOption) (ast.Node, error) {
	if len(source) > maxYAMLBytes {
		return nil, &Error{file, 1, "the YAML is larger than 64 KiB"}
	}
	for i, line := range strings.Split(source, "\n") {
		if !utf8.ValidString(line) {
			return nil, &Error{file, i + 1, "the text is not UTF-8; save the file as that"}
		}
	}
	document, err := yamlfile.Parse(source)
	if err == nil && document == nil {
		return nil, &Error{file, 1, "the YAML is empty"}
	}
	if err == nil {
		err = yaml.NodeToValue(document, value, options...)
	}
	if err != nil {
		return nil, yamlError(file, err)
	}
	return document, nil
}

func yamlError(file string, err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok && mismatch.Token != nil {
		return &Error{file, mismatch.Token.Position.Line, "expected a value of type " + mismatch.DstType.Kind().String()}
	}
	mistake, located := errors.AsType[*yamlfile.Mistake](err)
	if !located {
		mistake = yamlfile.Locate(err)
	}
	return &Error{file, mistake.Line, mistake.Cause}
}

// find returns the node at a field such as mcps[0].url or, if that is missing, the nearest one around it.
func find(document ast.Node, field string) ast.Node {
	for ; field != ""; field = field[:max(strings.LastIndexAny(field, ".["), 0)] {
		if selector, err := yaml.PathString("$." + field); err == nil {
			if node, err := selector.FilterNode(document); err == nil && node != nil {
				return node
			}
		}
	}
	return document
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
