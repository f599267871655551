package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/workbenches/manifest"
)

var errNoConfig = errors.New("name the file, or the top of the repository, or a Workbench's folder")

// folder returns the folder that the options name. A manifest stands for the folder that it is in.
func (o ConfigOptions) folder() (dir string, isFolder bool) {
	if filepath.Base(o.File) == manifest.File && exists(o.File) {
		return filepath.Dir(o.File), true
	}
	if dir = cmp.Or(o.File, "."); filepath.Base(dir) == manifest.Folder && isDir(dir) { // stands for its repository
		return filepath.Dir(filepath.Clean(dir)), true
	}
	if own := filepath.Join(manifest.Folder, dir); !exists(dir) && isDir(own) { // ./NAME, as in a comment
		return own, true
	}
	return dir, isDir(dir)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isOrgPath reports whether a file is where wbbot would look for it. At the top of a clone of OWNER/.github it is not,
// though its folder has the right name.
func isOrgPath(path string) bool {
	folder, err := filepath.Abs(filepath.Dir(path))
	return err == nil && slices.Contains(config.OrgPaths, filepath.Base(folder)+"/"+filepath.Base(path)) && !exists(filepath.Join(folder, ".git"))
}

// ReadOrg reads an organization's file, given its path or that of a clone of its repository.
func ReadOrg(path string) (config.File, error) {
	if !isDir(path) {
		return readFile(path)
	}
	found, err := find(path, config.OrgPaths)
	if err == nil && found == "" {
		err = fmt.Errorf("%s has no %s", path, config.OrgPaths[0])
	}
	if err != nil {
		return config.File{}, err
	}
	return readFile(found)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// read finds the files that the options stand for.
func (o ConfigOptions) read() (files config.Files, err error) {
	own, org := o.File, o.Org
	folder, isFolder := o.folder()
	switch isOrg := strings.HasPrefix(filepath.Base(own), "wbbot-org"); {
	case isFolder:
		if own, err = find(folder, config.Paths); err == nil && org == "" {
			org, err = find(folder, config.OrgPaths)
		}
	case isOrg && org != "":
		return files, fmt.Errorf("%s is an organization's file too: name a repository's, or none", own)
	case isOrg:
		own, org = "", own
	}
	switch {
	case err != nil:
		return files, err
	case own == "" && org == "":
		return files, fmt.Errorf("there is no %s here, and no %s: %w", filepath.Join(folder, config.Paths[0]), manifest.File, errNoConfig)
	case o.Repo != "" && org == "":
		return files, errors.New("--repo chooses among an organization's schedules, so it needs --org")
	}
	home := "."
	if isFolder {
		home = folder
	}
	top, err := filepath.Abs(filepath.Join(filepath.Dir(cmp.Or(own, filepath.Join(home, config.Paths[0]))), ".."))
	if err != nil {
		return files, err
	}
	files.Repo = cmp.Or(o.Repo, filepath.Base(top))
	if files.Own, err = readFile(own); err == nil {
		files.Org, err = ReadOrg(org)
	}
	return files, err
}

// find returns the one of a file's names that exists, if any does.
func find(folder string, paths []string) (string, error) {
	var found []string
	for _, path := range paths {
		if path = filepath.Join(folder, path); exists(path) {
			found = append(found, path)
		}
	}
	if len(found) > 1 {
		return "", errors.New("both " + strings.Join(found, " and ") + " exist: keep one")
	}
	return strings.Join(found, ""), nil
}

func readFile(path string) (config.File, error) {
	if path == "" {
		return config.File{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return config.File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, config.MaxRepoBytes+1))
	return config.File{Name: path, Content: content}, err
}
