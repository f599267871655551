package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These keep a small file from costing much: an alias can at most double what it repeats.
const (
	maxYAMLBytes   = 64 << 10
	maxAliases     = 12
	maxFlowNesting = 32
)

// Error is a mistake in one of a package's YAML files.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Cause) }

// Text decodes a file as editors save it: with a byte order mark, or CRLF.
func Text(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	return string(bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))), err
}

// decodeYAML fills in *value from one document, and returns the document for finding lines.
func decodeYAML[Value any](file, source string, value *Value, options ...yaml.DecodeOption) (ast.Node, error) {
	if len(source) > maxYAMLBytes {
		return nil, &Error{file, 1, "the YAML is larger than 64 KiB"}
	}
	tokens := lexer.Tokenize(source)
	if err := checkBounds(file, tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, yamlError(file, err)
	}
	if len(parsed.Docs) != 1 || parsed.Docs[0].Body == nil {
		return nil, &Error{file, 1, "expected exactly one YAML document"}
	}
	if err := yaml.NodeToValue(parsed.Docs[0].Body, value, options...); err != nil {
		return nil, yamlError(file, err)
	}
	return parsed.Docs[0].Body, nil
}

func checkBounds(file string, tokens token.Tokens) error {
	aliases, nesting := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.AliasType:
			aliases++
		case token.SequenceStartType, token.MappingStartType:
			nesting++
		case token.SequenceEndType, token.MappingEndType:
			nesting--
		default:
		}
		if aliases > maxAliases {
			return &Error{file, t.Position.Line, fmt.Sprintf("more than %d aliases", maxAliases)}
		}
		if nesting > maxFlowNesting {
			return &Error{file, t.Position.Line, fmt.Sprintf("nested more than %d deep", maxFlowNesting)}
		}
	}
	return nil
}

func yamlError(file string, err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok && mismatch.Token != nil {
		return &Error{file, mismatch.Token.Position.Line, "expected a value of type " + mismatch.DstType.Kind().String()}
	}
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return &Error{file, located.GetToken().Position.Line, located.GetMessage()}
	}
	return &Error{file, 1, err.Error()}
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
