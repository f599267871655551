// Package report prints for the terminal: a checked config or Workbench, and what was spent.
package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"wbbot/config"
	"wbbot/internal/workbenches/manifest"
)

// ConfigOptions say which config to check.
type ConfigOptions struct {
	File string // a repository's file or an organization's, or a folder; by default, the current folder
	Org  string // an organization's file, to merge File over
	Repo string // for the repos of its schedules; by default, the name of the repository's folder
	Show bool   // list the values; Org implies it
	From time.Time
}

// Checked is what is worth knowing of a valid config.
type Checked struct {
	verdicts  []string
	Schedules []Firings `json:"schedules"`
	// Notes are about what it needs beyond the file.
	Notes       []string         `json:"notes,omitempty"`
	Settings    []config.Setting `json:"settings,omitempty"`
	Workbenches []Workbench      `json:"workbenches,omitempty"`
}

// Firings are a schedule's next times, in its own zone.
type Firings struct {
	Name string      `json:"name"`
	Next []time.Time `json:"next"`
}

// CheckConfig validates a repository's config, an organization's, or one merged over the other. Given a repository's
// folder, it also validates that repository's Workbenches; given a Workbench's folder or manifest, only that.
func CheckConfig(o ConfigOptions) (Checked, error) {
	checked := Checked{Schedules: []Firings{}}
	folder, isFolder := o.folder()
	if isFolder && exists(filepath.Join(folder, manifest.File)) {
		err := checked.addWorkbench(folder)
		return checked, err
	}
	var own []string
	files, err := o.read()
	if isFolder {
		own = ownWorkbenches(folder)
	}
	switch {
	case err == nil:
		checked, err = o.checkFiles(files)
	case errors.Is(err, errNoConfig) && len(own) > 0:
		err = nil
	}
	for _, dir := range own {
		err = errors.Join(err, manifest.Within(dir, manifest.CheckOwnName(filepath.Base(dir))), checked.addWorkbench(dir))
	}
	return checked, err
}

func (o ConfigOptions) checkFiles(files config.Files) (checked Checked, err error) {
	var shown config.Merged
	var problem *config.Problem
	if files.Org.Name != "" {
		if shown, problem = config.ParseOrg(files.Org); problem != nil {
			return checked, problem
		}
		checked.verdicts = append(checked.verdicts, files.Org.Name+" is valid.")
	}
	merged, err := Parse(files)
	if err != nil {
		return checked, err
	}
	if files.Own.Name != "" {
		checked.verdicts = append(checked.verdicts, files.Own.Name+" is valid.")
	}
	// In the organization's own folder, what matters is its file with all its schedules.
	if files.Org.Name == "" || o.Repo != "" || o.Org != "" {
		shown = merged
	}
	checked.Schedules, checked.Notes = []Firings{}, environmentNotes(files.Own.Name, shown.Environment)
	checked.Notes = append(checked.Notes, runWarnings(cmp.Or(files.Own.Name, files.Org.Name), shown.Repo)...)
	if org := files.Org.Name; org != "" && o.Org == "" && !isOrgPath(org) {
		checked.Notes = append(checked.Notes, fmt.Sprintf("Warning: wbbot reads an organization's file only as %s, inside the repository OWNER/%s.", config.OrgPaths[0], config.OrgRepo))
	}
	if o.Show || o.Org != "" {
		checked.Settings = shown.Settings()
	}
	for _, schedule := range shown.Schedules {
		line, err := schedule.Line()
		if err != nil {
			return checked, err
		}
		checked.Schedules = append(checked.Schedules, Firings{schedule.Name, line.Upcoming(o.From, 5)})
	}
	return checked, nil
}

// Parse reads a repository's config. If it lacks a value that an organization's file could give, the error says so.
func Parse(files config.Files) (config.Merged, error) {
	switch merged, problem := files.Parse(); {
	case problem == nil:
		return merged, nil
	case files.Org.Name == "" && inheritable.MatchString(problem.Error()):
		return merged, fmt.Errorf("%w\nIf your organization's config has the rest, name that with --org", problem)
	default:
		return merged, problem
	}
}

var inheritable = regexp.MustCompile(`: (aliases|environment)\.\S+ needs `)

// WriteJSON prints for a program.
func (c Checked) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(c) }

// WriteText prints for a person.
func (c Checked) WriteText(w io.Writer) error {
	lines := slices.Concat(c.verdicts, c.Notes)
	if len(c.Settings) > 0 {
		lines = append(lines, "")
	}
	for _, s := range c.Settings {
		lines = append(lines, fmt.Sprintf("%-59s # %s", s.Key+": "+s.Value, s.Source()))
	}
	for _, schedule := range c.Schedules {
		lines = append(lines, "", schedule.Name)
		for _, at := range schedule.Next {
			lines = append(lines, at.Format("  Mon 2006-01-02 15:04 MST"))
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
