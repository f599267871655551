package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"wbbot/internal/text/spelling"
)

// maxMistakes is as many as anyone reads at once.
const maxMistakes = 10

// Value is a place in a document. Reading it as something that it is not
// records a mistake and gives nothing, so that one pass finds them all.
type Value struct {
	name string // the path of keys that leads here
	node ast.Node
	doc  *document
	tag  string // such as !!str, if one came before the value
	// inherited is the value of the same name in a file that this one overrides. See [ReadMerged].
	inherited *Value
}

type document struct {
	name     string
	places   Places // shared by the documents that are merged
	targets  map[*ast.AliasNode]ast.Node
	anchors  map[string]ast.Node
	mistakes []*Mistake
}

// Visit binds each alias to the latest anchor above it.
func (d *document) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		ast.Walk(d, node.Value) // first, so that no anchor holds itself
		d.anchors[node.Name.GetToken().Value] = node.Value
		return nil
	case *ast.AliasNode:
		d.targets[node] = d.anchors[node.Value.GetToken().Value]
	}
	return d
}

// Read hands the document in content to read, and returns its mistakes, each a [*Mistake].
func Read(content []byte, read func(Value)) error {
	root, err := open(File{Content: content}, Places{})
	if root == nil {
		return err
	}
	read(*root)
	return root.doc.err()
}

// open returns the top of a file's document, or nil if there is none.
func open(file File, places Places) (*Value, error) {
	source, err := Text(file.Content)
	if err != nil {
		return nil, err
	}
	root, err := Parse(source)
	if root == nil {
		return nil, err
	}
	doc := &document{name: file.Name, places: places, targets: map[*ast.AliasNode]ast.Node{}, anchors: map[string]ast.Node{}}
	ast.Walk(doc, root)
	return new(Value{doc: doc}.child("", root)), nil
}

func (d *document) err() error {
	slices.SortStableFunc(d.mistakes, func(a, b *Mistake) int { return a.Line - b.Line })
	var all []error
	for _, mistake := range d.mistakes {
		all = append(all, mistake)
	}
	return errors.Join(all...)
}

func (v Value) child(name string, node ast.Node) Value {
	var tag string
	for {
		switch wrapper := node.(type) {
		case *ast.AnchorNode:
			node = wrapper.Value
		case *ast.MappingKeyNode: // written as "? key"
			node = wrapper.Value
		case *ast.AliasNode:
			node = v.doc.targets[wrapper]
		case *ast.TagNode:
			node, tag = wrapper.Value, wrapper.Start.Value
		case nil:
			return Value{name: name, node: ast.Null(v.node.GetToken()), doc: v.doc, tag: tag}
		default:
			return Value{name: name, node: node, doc: v.doc, tag: tag}
		}
	}
}

// Fail records a mistake here. The cause completes a sentence whose subject is the value's name.
func (v Value) Fail(cause string) {
	name := v.name
	if name == "" {
		name = "the file"
	}
	v.doc.record(line(v.node), name+" "+cause)
}

func (d *document) record(line int, cause string) {
	if len(d.mistakes) < maxMistakes && !slices.ContainsFunc(d.mistakes, func(m *Mistake) bool { return *m == Mistake{line, cause} }) {
		d.mistakes = append(d.mistakes, &Mistake{line, cause})
	}
}

// Require records cause unless the rule holds.
func (v Value) Require(holds bool, cause string) {
	if !holds {
		v.Fail(cause)
	}
}

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.node.Type() == ast.NullType }

// IsList reports whether the value is written as a list.
func (v Value) IsList() bool { return v.node.Type() == ast.SequenceType }

// Text reads any single value as it was written.
func (v Value) Text() string {
	switch node := v.node.(type) {
	case *ast.NullNode:
		return ""
	case *ast.LiteralNode:
		return node.Value.Value
	case ast.ScalarNode:
		return node.GetToken().Value
	default:
		v.Fail("must be a single value, not a list or a map")
		return ""
	}
}

// Canonical is [Value.Text] with a number or a truth value in its plain spelling: 0x10 as 16, and True as true.
func (v Value) Canonical() string {
	switch node := v.node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return fmt.Sprint(node.(ast.ScalarNode).GetValue())
	default:
		return v.Text()
	}
}

// Verbatim is [Value.Text] for a command or the like. It refuses what YAML would take for its own syntax:
// "! grep x" would lose its "!", and mean the opposite.
func (v Value) Verbatim() string {
	if v.IsMap() {
		v.Fail(`must be a single value; one that has ": " in it, or starts with {, needs quotes`)
		return ""
	}
	v.Require(v.tag == "" || strings.HasPrefix(v.tag, "!!"), "starts with !, and so needs quotes")
	return v.Text()
}

// IsMap reports whether the value is a map of keys and values.
func (v Value) IsMap() bool { return v.node.Type() == ast.MappingType }

// Each reads a list. A single value counts as a list of one.
func (v Value) Each(read func(Value)) {
	for _, item := range v.items(0) {
		read(item)
	}
}

// items returns a list's entries, and numbers them from first.
func (v Value) items(first int) (items []Value) {
	name := func() string { return v.name + "[" + strconv.Itoa(first+len(items)) + "]" }
	list, isList := v.node.(*ast.SequenceNode)
	switch {
	case isList:
		for _, node := range list.Values {
			item := v.child(name(), node)
			v.doc.places[item.name] = Place{v.doc.name, line(item.node)}
			items = append(items, item)
		}
	case !v.IsNull():
		v.doc.places[name()] = Place{v.doc.name, line(v.node)}
		v.inherited = nil // it may be written as a map, but it is a list
		items = append(items, v)
	}
	return items
}

// Fields reads a map whose keys are known. A key with no value counts as left out.
func (v Value) Fields(known map[string]func(Value)) {
	for _, field := range v.mergedEntries(asWritten) {
		read, ok := known[field.key]
		switch {
		case !ok:
			keys := slices.Sorted(maps.Keys(known))
			hint := "the keys at this level are " + strings.Join(keys, ", ")
			if nearest, isClose := spelling.Nearest(field.key, keys); isClose {
				hint = fmt.Sprintf("the nearest is %q", nearest)
			}
			field.doc.record(field.line, fmt.Sprintf("unknown key %.80q; %s", field.key, hint))
		case !field.value.IsNull():
			field.notePlace()
			read(field.value)
		case field.inherited != nil && !field.inherited.value.IsNull():
			field.inherited.notePlace()
			read(field.inherited.value)
		}
	}
}

// Pairs reads a map whose keys are the author's.
func (v Value) Pairs(read func(key string, value Value)) { v.pairs(asWritten, read) }

// Names is [Value.Pairs] for keys whose case does not matter. It gives them in lower case.
func (v Value) Names(read func(name string, value Value)) { v.pairs(strings.ToLower, read) }

func (v Value) pairs(spell func(string) string, read func(string, Value)) {
	for _, field := range v.mergedEntries(spell) {
		field.notePlace()
		read(field.key, field.value)
	}
}

func asWritten(key string) string { return key }

type entry struct {
	key   string
	line  int
	doc   *document
	value Value
	// inherited is the entry that this one overrides.
	inherited *entry
}

func (e entry) notePlace() { e.doc.places[e.value.name] = Place{e.doc.name, e.line} }

// entries lists a map's own keys, then those merged in with << that it does not override.
func (v Value) entries(spell func(string) string) []entry {
	mapping, isMap := v.node.(*ast.MappingNode)
	if !isMap {
		v.Require(v.IsNull(), "must be a map of keys and values")
		return nil
	}
	var own, merged []entry
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			v.child(v.name, pair.Value).Each(func(source Value) {
				merged = append(merged, v.child(v.name, source.node).entries(spell)...)
			})
			continue
		}
		key := v.child(v.name, pair.Key).Text()
		name := strings.TrimPrefix(fmt.Sprintf("%s.%.80s", v.name, spell(key)), ".")
		own = append(own, entry{key: key, line: line(pair.Key), doc: v.doc, value: v.child(name, pair.Value)})
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(own, merged...), func(e entry) bool {
		repeated := seen[e.key]
		seen[e.key] = true
		return repeated
	})
}
