// Package starter writes a repository's first config, from the manifests and the dev container at its top.
// It runs none of the repository's code.
package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"wbbot/config"
)

// draft is a config in the making.
type draft struct {
	folder
	found         []string // what the repository has, such as "Go"
	notes         []string // what its owner has to see to
	image         config.Image
	vars          map[string]string
	setup, verify []string
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// Write creates the config of the repository at dir, and tells out what it did. It overwrites nothing.
func Write(ctx context.Context, dir string, out io.Writer) error {
	top, err := openFolder(ctx, dir)
	if err != nil {
		return err
	}
	if existing := top.first(config.Paths...); existing != "" {
		return fmt.Errorf("%s exists already: edit it, or move it away first", filepath.Join(dir, existing))
	}
	d := &draft{folder: top}
	if err := d.examine(ctx); err != nil {
		return err
	}
	content := d.yaml()
	if _, err := config.ParseRepo([]byte(content)); err != nil {
		return fmt.Errorf("what the repository shows does not make a valid config:\n%w", err)
	}
	path := filepath.Join(dir, config.Paths[0])
	if err := create(path, content); err != nil {
		return err
	}
	_, err = io.WriteString(out, d.summary(path))
	return err
}

func (d *draft) examine(ctx context.Context) error {
	if err := d.addDevContainer(); err != nil {
		return err
	}
	for _, language := range languages {
		if d.first(language.manifests...) == "" {
			if below := d.below(language.manifests...); len(below) > 0 {
				d.note("Only the top folder was read. Add commands for %s if runs need them.", strings.Join(below, ", "))
			}
			continue
		}
		checks := len(d.verify)
		if err := language.add(d); err != nil {
			return err
		}
		d.found = append(d.found, language.name)
		if len(d.verify) == checks {
			d.note("No tests were found for %s. Add a command under verify.", language.name)
		}
		if language.installsInto != "" && d.wouldTrack(ctx, language.installsInto) {
			d.note("Add %s to .gitignore: of what setup leaves in the checkout, only ignored files are kept.", language.installsInto)
		}
	}
	return nil
}

func create(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

func (d *draft) summary(path string) string {
	lines := []string{fmt.Sprintf("Wrote %s, for %s.", path, strings.Join(d.found, ", "))}
	if len(d.found) == 0 {
		lines[0] = fmt.Sprintf("Wrote %s. It has only examples, as there is no Go, Node, Python, Rust or Maven project at the top.", path)
	}
	for _, note := range d.notes {
		lines = append(lines, "- "+note)
	}
	return strings.Join(append(lines, "Read it, then commit it to the default branch. `wbbot try --repo "+d.dir+"` tries it out first.\n"), "\n")
}
