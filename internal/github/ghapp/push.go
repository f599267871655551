package ghapp

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/gitops"
)

// Author is the App as the maker of a commit.
func (r Repo) Author(ctx context.Context, at time.Time) (gitops.Signature, error) {
	login, err := r.BotLogin(ctx)
	return gitops.Signature{Name: login, Email: login + "@users.noreply." + r.app.web.Hostname(), When: at}, err
}

// Destination is a ref to move.
type Destination struct {
	Ref, Old   string // Old is empty for a ref that must not exist yet
	MergesInto string // the branch whose rules the commit must meet in the end
}

var wantsSignature = regexp.MustCompile(`(?i)verified signature|must be signed`)

// Push moves a ref to the commit or, where signatures are required, to a signed
// copy of it, and returns which. It tells record the ID before the ref moves.
func (r Repo) Push(ctx context.Context, commit *gitops.Commit, message string, to Destination, record func(sha string) error) (string, error) {
	signed, err := r.requiresSignatures(ctx, to.MergesInto)
	if err != nil {
		return "", err
	}
	if !signed {
		if err := record(commit.SHA); err != nil {
			return "", err
		}
		err := r.Git().Push(ctx, commit, to.Ref, to.Old)
		// Classic branch protection shows only in the refusal.
		if refused, ok := errors.AsType[*gitops.RefusedError](err); !ok || !wantsSignature.MatchString(refused.Reason) {
			return commit.SHA, err
		}
	}
	sha, err := r.signedCopy(ctx, commit, message)
	if err != nil {
		return "", err
	}
	if err := record(sha); err != nil {
		return "", err
	}
	return sha, r.advance(ctx, to.Ref, to.Old, sha)
}

func (r Repo) requiresSignatures(ctx context.Context, branch string) (bool, error) {
	rules, err := r.BranchRules(ctx, branch)
	if IsRefusal(err) { // plans and servers without rulesets
		return false, nil
	}
	return slices.Contains(rules, SignatureRule), err
}

// signedCopy has GitHub make, and so sign, a commit with the same parents and tree. No ref points to it yet.
func (r Repo) signedCopy(ctx context.Context, commit *gitops.Commit, message string) (string, error) {
	if err := r.createTree(ctx, commit); err != nil {
		return "", err
	}
	// With an author or a committer, GitHub would not sign.
	wanted := &github.Commit{Message: &message, Tree: &github.Tree{SHA: &commit.Tree}}
	for _, parent := range commit.Parents {
		wanted.Parents = append(wanted.Parents, &github.Commit{SHA: &parent})
	}
	signed, _, err := r.client().Git.CreateCommit(ctx, r.Owner, r.Name, wanted, nil)
	return signed.GetSHA(), err
}

func (r Repo) createTree(ctx context.Context, commit *gitops.Commit) error {
	var entries []*github.TreeEntry
	for _, entry := range commit.Entries() {
		made, err := r.treeEntry(ctx, entry)
		if err != nil {
			return err
		}
		entries = append(entries, made)
	}
	if len(entries) == 0 { // a merge that keeps its first parent's tree
		return nil
	}
	tree, _, err := r.client().Git.CreateTree(ctx, r.Owner, r.Name, commit.ParentTree, entries)
	if err == nil && tree.GetSHA() != commit.Tree {
		return &queryError{fmt.Sprintf("GitHub built the tree %s where the patch gives %s", tree.GetSHA(), commit.Tree)}
	}
	return err
}

func (r Repo) treeEntry(ctx context.Context, entry gitops.Entry) (*github.TreeEntry, error) {
	const submodule = "160000"
	made := &github.TreeEntry{Path: &entry.Path, Mode: &entry.Mode, Type: new("blob")}
	if entry.Mode == submodule {
		made.Type = new("commit")
	}
	switch {
	case entry.Deleted: // neither an ID nor content
	case !entry.New:
		made.SHA = &entry.SHA
	case len(entry.Content) > 0 && utf8.Valid(entry.Content) && !bytes.ContainsRune(entry.Content, 0):
		made.Content = new(string(entry.Content)) // saves a write
	default:
		blob, _, err := r.client().Git.CreateBlob(ctx, r.Owner, r.Name,
			&github.Blob{Content: new(base64.StdEncoding.EncodeToString(entry.Content)), Encoding: new("base64")})
		if err != nil {
			return nil, err
		}
		made.SHA = blob.SHA
	}
	return made, nil
}

// advance points a ref, which is at old or does not exist, to a commit that GitHub has. It never forces.
func (r Repo) advance(ctx context.Context, ref, old, commit string) error {
	wanted := &github.Reference{Ref: &ref, Object: &github.GitObject{SHA: &commit}}
	var err error
	if old == "" {
		_, _, err = r.client().Git.CreateRef(ctx, r.Owner, r.Name, wanted)
	} else {
		_, _, err = r.client().Git.UpdateRef(ctx, r.Owner, r.Name, wanted, false)
	}
	if !IsRefusal(err) {
		return err
	}
	if tip, tipErr := r.Tip(ctx, ref); tipErr == nil && tip != old {
		return gitops.ErrRefMoved
	}
	return &gitops.RefusedError{Reason: Message(err)}
}
