package report

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/bot/policy"
	"wbbot/internal/workbenches/manifest"
)

// ownWorkbenches returns the folders of the Workbenches in the repository at top.
func ownWorkbenches(top string) (dirs []string) {
	entries, _ := os.ReadDir(filepath.Join(top, manifest.Folder)) // most repositories have none
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(top, manifest.Folder, entry.Name()))
		}
	}
	return dirs
}

// Workbench is how a valid manifest was read.
type Workbench struct {
	Folder   string   `json:"folder"`
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Runner   string   `json:"runner"`
	Model    string   `json:"model,omitempty"`
	Runtimes []string `json:"runtimes"`
	Tools    []string `json:"tools,omitempty"`
	Secrets  []string `json:"secrets,omitempty"`
}

func (c *Checked) addWorkbench(dir string) error {
	_, m, err := manifest.ReadFolder(dir)
	if err != nil {
		return err
	}
	w := Workbench{Folder: dir, Name: m.Name, Version: m.Version, Runner: m.Runner, Runtimes: m.RuntimeNames(), Tools: m.Tools, Secrets: slices.Sorted(maps.Keys(m.Env))}
	if m.Model != nil {
		w.Model = m.Model.ID
	}
	c.Workbenches, c.verdicts = append(c.Workbenches, w), append(c.verdicts, filepath.Join(dir, manifest.File)+" is valid.")
	if len(w.Tools) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%s needs these programs where it runs: %s.", dir, strings.Join(w.Tools, ", ")))
	}
	if len(w.Secrets) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("As a repository's own, %s gets these only if WBBOT_REPO_SECRETS grants them: %s.", dir, strings.Join(w.Secrets, ", ")))
	}
	if m.Runner == "pi" || !slices.Contains(w.Runtimes, manifest.RuntimeLocal) && !slices.Contains(w.Runtimes, manifest.RuntimeDocker) {
		c.Notes = append(c.Notes, "Warning: only the hosted platform can run "+dir+". The embedded engine has the runtimes local and docker, and no runner pi.")
	}
	return nil
}

// runWarnings doubts each name in the config at file that may stand for no Workbench. Only a server knows what was pushed to it.
func runWarnings(file string, repo config.Repo) (warnings []string) {
	known := slices.Concat(slices.Sorted(maps.Keys(repo.Aliases)), policy.Bundled)
	for _, bundled := range policy.Bundled {
		known = append(known, path.Base(bundled))
	}
	check := func(key, name string) {
		unpinned, _, _ := strings.Cut(name, "@")
		var doubt string
		if manifest.IsOwn(name) {
			doubt = ownDoubt(file, repo, name)
		} else if !slices.Contains(known, unpinned) {
			doubt = "is no alias, bundled Workbench or ./NAME, so it must have been pushed to the server" + nearestHint(file, unpinned, known)
		}
		if doubt != "" {
			warnings = append(warnings, fmt.Sprintf("Warning: %s names %q, which %s.", key, name, doubt))
		}
	}
	for i, trigger := range repo.Triggers {
		check(fmt.Sprintf("triggers[%d].run", i), trigger.Run)
	}
	for _, schedule := range repo.Schedules {
		check("the run of the schedule "+schedule.Name, schedule.Run)
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Aliases)) {
		if workbench := repo.Aliases[name].Workbench; manifest.IsOwn(workbench) { // any other is how a pushed one is named
			check("the alias "+name, workbench)
		}
	}
	return warnings
}

// ownNames returns the ./NAMEs of the repository that a config is in, if its place shows which that is.
func ownNames(file string) (names []string, known bool) {
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil || filepath.Base(folder) != ".github" {
		return nil, false
	}
	for _, dir := range ownWorkbenches(filepath.Dir(folder)) {
		names = append(names, manifest.OwnPrefix+filepath.Base(dir))
	}
	return names, true
}

func ownDoubt(file string, repo config.Repo, name string) string {
	switch here, known := ownNames(file); {
	case !policy.MayRun(repo, "", name):
		return "workbenches does not allow: add ./* to that list"
	case known && !slices.Contains(here, name):
		return "is not in " + manifest.Folder + " here, so it must be in that of OWNER/.github" + nearestHint(file, name, nil)
	default:
		return ""
	}
}

func nearestHint(file, typed string, known []string) string {
	here, _ := ownNames(file)
	if nearest := policy.NearestWorkbench(typed, slices.Concat(here, known)); nearest != "" {
		return fmt.Sprintf("; the nearest is %q", nearest)
	}
	return ""
}
