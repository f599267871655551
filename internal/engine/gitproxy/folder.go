package gitproxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/internal/workerapi"
)

// folder is a repository on the server's disk.
type folder struct {
	http.Handler
	git git
}

// trust lets git read a folder whoever owns it, since the operator named it.
var trust = []string{"-c", "safe.directory=*"}

func gitIn(dir string) git { return git{options: slices.Concat(trust, []string{"-C", dir})} }

// InFolder runs git in a repository on the server's disk, and returns its output.
func InFolder(ctx context.Context, dir string, args ...string) (string, error) {
	return gitIn(dir).output(ctx, args...)
}

func openFolder(source Source) (backend, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(source.URL)
	if _, absent := os.Stat(dir); err != nil || absent != nil {
		return nil, errors.New("its folder cannot be read: check WBBOT_LOCAL_REPOS")
	}
	return folder{git: gitIn(dir), Handler: &cgi.Handler{
		Path: program, Args: slices.Concat(trust, []string{"http-backend"}),
		Env:    append([]string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}, noUserConfig...),
		Logger: log.New(io.Discard, "", 0), Stderr: io.Discard,
	}}, nil
}

func (f folder) withDefaultBranch(_ context.Context, read func(git) error) error { return read(f.git) }

// lfs serves what git-lfs has downloaded into the folder.
func (f folder) lfs(ctx context.Context, objects []workerapi.LFSObject, found func(workerapi.LFSObject, io.Reader) error) error {
	gitDir, err := f.git.output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return errors.New("the repository's folder cannot be read")
	}
	for _, object := range objects {
		file, err := os.Open(filepath.Join(strings.TrimSpace(gitDir), "lfs", "objects", object.OID[:2], object.OID[2:4], object.OID))
		if err != nil {
			continue
		}
		if err := errors.Join(found(object, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
