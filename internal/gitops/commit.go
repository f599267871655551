// Package gitops turns patches into a commit and pushes it, without a checkout or the git program.
//
// It fetches commits without their history, and only the blobs that it needs. A patch is applied to the commit that it
// was made on. If the parent is another, the two are merged, and the tree is the one that `git merge` gives; or else an
// error names the files that conflict. The same draft always gives the same commit ID.
// A push is a compare-and-swap: it moves a ref only if the ref is still where the caller saw it.
package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Signature says who made a commit, and when. The time is recorded in UTC, to the second.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Draft describes a commit to make.
type Draft struct {
	Parent string
	// Patches apply in order. Those at the start that the parent already holds are skipped.
	Patches []*Patch
	// Merge gives the commit a second parent. With no patches, the tree is that of git's automatic merge.
	Merge             Merge
	Message           string
	Author, Committer Signature
}

// Merge names the second parent of a commit. The zero Merge names none.
type Merge struct {
	Commit string
	Base   string // the latest commit that both parents have in their history
}

// Commit is a commit that so far exists only in memory.
type Commit struct {
	SHA, Tree  string
	Parents    []string
	ParentTree string // of the first parent
	// Authored lists the paths that the patches decide. In a merge, those are the paths that git's
	// automatic merge has otherwise, or in conflict.
	Authored []string
	Merge    MergeReport

	entries []Entry
	made    *memory.Storage
}

// Entry is a path at which a commit differs from its first parent.
type Entry struct {
	Path    string
	Mode    string // git's six digits; of a deleted file, the mode that it had
	SHA     string // of the blob, or of a submodule's commit; empty if deleted
	New     bool   // the repository may not have the blob yet
	Content []byte // of a new blob; not to be modified
	Deleted bool
}

// Entries lists what differs from the first parent, by path.
func (c *Commit) Entries() []Entry { return slices.Clone(c.entries) }

// Commit builds the draft's commit. It writes nothing to the repository. The errors to act on are
// *ConflictError, *InvalidPatchError, *LFSError, ErrAlreadyApplied and ErrUnknownCommit.
func (r Remote) Commit(ctx context.Context, d Draft) (*Commit, error) {
	objects := newObjects(r)
	defer objects.close()
	before, err := objects.checkout(ctx, d.Parent)
	if err != nil {
		return nil, err
	}
	after, err := newApplier(before).build(ctx, d.Patches)
	if err != nil {
		return nil, err
	}
	c := &Commit{Parents: []string{strings.ToLower(d.Parent)}, ParentTree: before.root.id.String(), made: memory.NewStorage()}
	if d.Merge.Commit != "" {
		if after, err = c.addParent(ctx, d, before, after); err != nil {
			return nil, err
		}
	}
	changed, err := compare(before, after)
	if err != nil {
		return nil, err
	}
	if d.Merge.Commit == "" {
		if c.Authored = changed.paths(); len(changed) == 0 {
			return nil, ErrAlreadyApplied
		}
	}
	if err := checkLFS(ctx, after, changed.only(c.Authored)); err != nil {
		return nil, err
	}
	c.record(changed, objects)
	c.Tree = after.root.write(c.keep).String()
	c.SHA = c.keep(plumbing.CommitObject, c.encode(d)).String()
	return c, nil
}

// record notes the commit's entries, and keeps the new blobs.
func (c *Commit) record(changed differences, objects *objects) {
	for _, path := range changed.paths() {
		before, after := changed[path].before, changed[path].after
		if !after.exists() {
			c.entries = append(c.entries, Entry{Path: path, Mode: octal(before.mode), Deleted: true})
			continue
		}
		content, made := objects.blobs[after.id]
		c.entries = append(c.entries, Entry{Path: path, Mode: octal(after.mode), SHA: after.id.String(), New: made, Content: content})
		if made && c.made.Objects[after.id] == nil {
			c.keep(plumbing.BlobObject, content)
		}
	}
}

func octal(mode filemode.FileMode) string { return fmt.Sprintf("%06o", uint32(mode)) }

// keep adds an object to those that a push sends.
func (c *Commit) keep(kind plumbing.ObjectType, data []byte) plumbing.Hash {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(data) // in memory, neither call fails
	id, _ := c.made.SetEncodedObject(object)
	return id
}

func (c *Commit) encode(d Draft) []byte {
	message := strings.TrimSuffix(strings.ReplaceAll(d.Message, "\x00", ""), "\n")
	return fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s\n",
		c.Tree, strings.Join(c.Parents, "\nparent "), d.Author.encode(), d.Committer.encode(), message)
}

// identityCleaner drops what would end a field of a commit's header, as git does.
var identityCleaner = strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "")

func (s Signature) encode() string {
	return fmt.Sprintf("%s <%s> %d +0000", identityCleaner.Replace(s.Name), identityCleaner.Replace(s.Email), max(s.When.Unix(), 0))
}
