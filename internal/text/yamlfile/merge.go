package yamlfile

import (
	"cmp"
	"slices"
)

// File is a document's text, and what messages call it.
type File struct {
	Name    string
	Content []byte
}

// Place is where a value is written.
type Place struct {
	File string
	Line int
}

// Places says where each value that was read came from, by its name, such as limits.day_usd or triggers[0].
type Places map[string]Place

// FileError is what is wrong with one file.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + " is not valid:\n" + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// ReadMerged is [Read] for a file that overrides a file of defaults. What read takes as a map is merged key by key.
// Whatever else the file sets hides the default, unless read uses [Value.EachOfBoth]. The error is a [*FileError].
func ReadMerged(file, defaults File, read func(Value)) (Places, error) {
	places := Places{}
	own, err := open(file, places)
	if err != nil {
		return places, &FileError{file.Name, err}
	}
	inherited, err := open(defaults, places)
	if err != nil {
		return places, &FileError{defaults.Name, err}
	}
	if own != nil {
		own.inherited = inherited
	}
	if top := cmp.Or(own, inherited); top != nil {
		read(*top)
	}
	for _, top := range []*Value{own, inherited} {
		if top != nil && len(top.doc.mistakes) > 0 {
			return places, &FileError{top.doc.name, top.doc.err()}
		}
	}
	return places, nil
}

// File is the name of the file that the value is written in.
func (v Value) File() string { return v.doc.name }

// EachOfBoth is [Value.Each] for a list that adds to the one in the defaults.
func (v Value) EachOfBoth(read func(Value)) {
	items := v.items(0)
	if v.inherited != nil {
		items = append(items, v.inherited.items(len(items))...)
	}
	for _, item := range items {
		read(item)
	}
}

// mergedEntries lists the inherited keys that a map does not override, and then its own. It spells each with spell.
func (v Value) mergedEntries(spell func(string) string) []entry {
	var inherited []entry
	if v.inherited != nil && v.inherited.IsMap() {
		inherited = v.inherited.entries(spell)
	}
	byKey := map[string]entry{}
	for i := range inherited {
		inherited[i].key = spell(inherited[i].key)
		byKey[inherited[i].key] = inherited[i]
	}
	own, overridden := v.entries(spell), map[string]bool{}
	for i := range own {
		own[i].key = spell(own[i].key)
		if under, exists := byKey[own[i].key]; exists {
			own[i].inherited, own[i].value.inherited, overridden[under.key] = &under, &under.value, true
		}
	}
	return append(slices.DeleteFunc(inherited, func(e entry) bool { return overridden[e.key] }), own...)
}
