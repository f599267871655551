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
)

// read finds the files that the options stand for.
func (o ConfigOptions) read() (files config.Files, err error) {
	own, org := o.File, o.Org
	switch isOrg := strings.HasPrefix(filepath.Base(own), "wbbot-org"); {
	case isOrg && org != "":
		return files, fmt.Errorf("%s is an organization's file too: name a repository's, or none", own)
	case isOrg:
		own, org = "", own
	case own == "":
		if own, err = find(config.Paths); err == nil && org == "" {
			org, err = find(config.OrgPaths)
		}
	}
	switch {
	case err != nil:
		return files, err
	case own == "" && org == "":
		return files, errors.New("there is no " + config.Paths[0] + " here: name the file, or run this at the top of the repository")
	case o.Repo != "" && org == "":
		return files, errors.New("--repo chooses among an organization's schedules, so it needs --org")
	}
	top, err := filepath.Abs(filepath.Join(filepath.Dir(cmp.Or(own, config.Paths[0])), ".."))
	if err != nil {
		return files, err
	}
	files.Repo = cmp.Or(o.Repo, filepath.Base(top))
	if files.Own, err = readFile(own); err == nil {
		files.Org, err = readFile(org)
	}
	return files, err
}

// find returns the one of a file's names that exists, if any does.
func find(paths []string) (string, error) {
	found := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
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
