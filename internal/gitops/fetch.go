package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// Remote is a repository behind git's smart HTTP protocol.
type Remote struct {
	URL string
	// Client's transport adds the credentials. Its errors stay reachable through errors.As.
	Client *http.Client
}

// Tree returns the ID of a commit's tree, or ErrUnknownCommit.
func (r Remote) Tree(ctx context.Context, commit string) (string, error) {
	objects := newObjects(r)
	defer objects.close()
	id, err := objects.fetchCommit(ctx, commit, packp.FilterTreeDepth(0))
	if err != nil {
		return "", err
	}
	return id.String(), nil
}

// ServesBlobs reports whether the server sends a commit without its files, and then one file by its ID.
// If it does not, every [Remote.Commit] has to fetch all the files of its parent.
func (r Remote) ServesBlobs(ctx context.Context, commit string) (bool, error) {
	objects := newObjects(r)
	defer objects.close()
	t, err := objects.checkout(ctx, commit)
	if err != nil {
		return false, err
	}
	files, err := compare(tree{objects: objects}, t)
	if err != nil {
		return false, err
	}
	for _, path := range files.paths() {
		if f := files[path].after; f.mode.IsFile() {
			return !objects.has(f.id) && objects.fetchByID(ctx, f.id) == nil, ctx.Err()
		}
	}
	return false, fmt.Errorf("commit %s has no file to ask for", commit)
}

// fetchCommit brings a commit without its history, filtered if the server agrees, and returns its tree's ID.
func (o *objects) fetchCommit(ctx context.Context, sha string, filter packp.Filter) (plumbing.Hash, error) {
	id, unknown := plumbing.NewHash(sha), fmt.Errorf("%w: %q", ErrUnknownCommit, sha)
	if !plumbing.IsHash(sha) {
		return plumbing.ZeroHash, unknown
	} else if known := o.commits[id]; known != nil {
		return known.tree, nil
	}
	commit := &fetchedCommit{}
	err := o.fetch(ctx, commitRequest(id, filter))
	if declined(err) && !isUnknownObject(err) {
		commit.whole, err = true, o.fetchWhole(ctx, id)
	}
	if isUnknownObject(err) {
		return plumbing.ZeroHash, unknown
	} else if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("fetching commit %s: %w", sha, err)
	}
	if p, offset := o.locate(id); p == nil || p.types[offset] != plumbing.CommitObject {
		return plumbing.ZeroHash, unknown
	}
	data, err := o.read(id)
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	commit.tree, o.commits[id] = plumbing.NewHash(strings.TrimPrefix(string(firstLine), "tree ")), commit
	return commit.tree, err
}

// fetchBlobs brings blobs of the commits that have been fetched. GitHub does not promise to serve a blob by its ID, nor
// say how it would refuse. So after any failure, however it looks, this fetches the commits whole.
func (o *objects) fetchBlobs(ctx context.Context, ids []plumbing.Hash) error {
	if o.noBlobsByID = o.noBlobsByID || o.fetchByID(ctx, ids...) != nil; !o.noBlobsByID {
		return nil
	}
	for id, commit := range o.commits {
		if commit.whole {
			continue
		}
		if err := o.fetchWhole(ctx, id); err != nil {
			return fmt.Errorf("fetching the files of commit %s: %w", id, err)
		}
		commit.whole = true
	}
	return nil
}

func (o *objects) fetchByID(ctx context.Context, ids ...plumbing.Hash) error {
	err := o.fetch(ctx, newRequest(ids...))
	if err == nil && slices.ContainsFunc(ids, func(id plumbing.Hash) bool { return !o.has(id) }) {
		return errors.New("the server left out an object")
	}
	return err
}

// fetchWhole is the way that every server must support: as git does, it lists the refs first, and uses no filter.
func (o *objects) fetchWhole(ctx context.Context, commit plumbing.Hash) error {
	session, err := o.remote.uploadPack()
	if err != nil {
		return err
	}
	if _, err := session.AdvertisedReferencesContext(ctx); err != nil {
		return cause(err)
	}
	return o.fetch(ctx, commitRequest(commit, ""))
}

func isUnknownObject(err error) bool {
	return declined(err) && strings.Contains(err.Error(), "not our ref")
}

// declined reports whether the server refused a kind of fetch that it does not support. Git then closes the stream or
// sends an error line, of which go-git keeps only the text.
func declined(err error) bool {
	said := err != nil && strings.HasPrefix(err.Error(), "error decoding upload-pack response")
	status, answered := errors.AsType[*githttp.Err](err)
	return said || errors.Is(err, transport.ErrEmptyUploadPackRequest) || answered && status.StatusCode() == http.StatusBadRequest
}

// newRequest assumes the server's capabilities rather than asking for them, which would also download the list of all
// refs.
func newRequest(wants ...plumbing.Hash) *packp.UploadPackRequest {
	request := packp.NewUploadPackRequest()
	request.Wants = wants
	require(request.Capabilities, capability.Sideband64k, capability.OFSDelta, capability.NoProgress)
	return request
}

func commitRequest(id plumbing.Hash, filter packp.Filter) *packp.UploadPackRequest {
	request := newRequest(id)
	request.Depth, request.Filter = packp.DepthCommits(1), filter
	require(request.Capabilities, capability.Shallow)
	if filter != "" {
		require(request.Capabilities, capability.Filter)
	}
	return request
}

func require(list *capability.List, capabilities ...capability.Capability) {
	for _, c := range capabilities {
		_ = list.Set(c) // fails only for one that takes a value
	}
}

func (r Remote) uploadPack() (transport.UploadPackSession, error) {
	endpoint, err := transport.NewEndpoint(r.URL)
	if err != nil {
		return nil, err
	}
	return githttp.NewClient(r.Client).NewUploadPackSession(endpoint, nil)
}

func (o *objects) fetch(ctx context.Context, request *packp.UploadPackRequest) error {
	// go-git leaves the body of a refusal open; cancelling frees its connection.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session, err := o.remote.uploadPack()
	if err != nil {
		return err
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return cause(err)
	}
	defer response.Close()
	p, err := readPack(sideband.NewDemuxer(sideband.Sideband64k, response))
	if err == nil {
		o.packs = append(o.packs, p)
	}
	return err
}

// cause unwraps go-git's error type, which errors.As cannot see through.
func cause(err error) error {
	if wrapper, is := errors.AsType[*plumbing.UnexpectedError](err); is {
		return wrapper.Err
	}
	return err
}

// Blobs returns, by ID, the contents of some files of a commit.
func (r Remote) Blobs(ctx context.Context, commit string, ids []string) (map[string][]byte, error) {
	objects := newObjects(r)
	defer objects.close()
	files := make([]file, len(ids))
	for i, id := range ids {
		files[i] = file{filemode.Regular, plumbing.NewHash(id)}
	}
	_, err := objects.fetchCommit(ctx, commit, packp.FilterTreeDepth(0))
	if err == nil {
		err = objects.load(ctx, files...)
	}
	contents := map[string][]byte{}
	for i := 0; i < len(ids) && err == nil; i++ {
		contents[ids[i]], err = objects.read(files[i].id)
	}
	return contents, err
}
