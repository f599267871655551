package try

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/config"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

// workbench is the folder of --workbench. The zero value stands for none.
type workbench struct {
	dir, name string
	pkg       manifest.Package
	secrets   map[string]manifest.Variable
}

func readWorkbench(dir string) (w workbench, err error) {
	if dir == "" {
		return w, nil
	}
	pkg, m, err := manifest.ReadFolder(dir)
	if err != nil {
		return w, fmt.Errorf("--workbench:\n%w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return w, err
	}
	name := cmp.Or(strings.Trim(fmt.Sprintf("%.100s", workbenches.Slug(filepath.Base(dir))), "-"), "workbench")
	dir, err = filepath.EvalSymlinks(dir) // as git names the top of a working tree
	return workbench{dir, name, pkg, m.Env}, err
}

func (w workbench) reference() string { return manifest.OwnPrefix + w.name }

// takeWorkbench makes the folder one of the repository's own Workbenches, so that it runs as it would on a server.
func (s *scenario) takeWorkbench(ctx context.Context, w workbench) error {
	if w.dir == "" {
		return nil
	}
	d, err := newDraft(ctx, s.repo, mainBranch, s.repo.Dir())
	if err == nil {
		err = d.putPackage(ctx, path.Join(manifest.Folder, w.name), w.pkg)
	}
	if err == nil {
		_, err = d.commit(ctx, "Take the Workbench from its folder")
	}
	s.workbench = w
	s.notes = append(s.notes, fmt.Sprintf("%s is the folder %s. A server reads it from %s/%s on the default branch.", w.reference(), w.dir, manifest.Folder, w.name))
	return err
}

// takeOwnWorkbenches is [scenario.takeConfig] for the working tree's .workbenches.
func (s *scenario) takeOwnWorkbenches(ctx context.Context, top string) error {
	if top == "" {
		return nil
	}
	paths, err := gitList(ctx, top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", manifest.Folder)
	if len(paths) == 0 {
		return err
	}
	d, err := newDraft(ctx, s.repo, mainBranch, top)
	if err == nil {
		err = d.removeFolder(ctx, manifest.Folder)
	}
	if err == nil {
		err = d.take(ctx, slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }))
	}
	if err != nil {
		return fmt.Errorf("take %s: %w", manifest.Folder, err)
	}
	changed, err := d.commit(ctx, "Take the Workbenches from the folder")
	if changed {
		s.notes = append(s.notes, "Runs use "+manifest.Folder+" as it is in your folder. A server reads it from the default branch.")
	}
	return err
}

// dropOwnWorkbenches keeps the repository's Workbenches from running where nothing would confine them.
func (s *scenario) dropOwnWorkbenches(ctx context.Context) (dropped bool, err error) {
	d, err := newDraft(ctx, s.repo, mainBranch, s.repo.Dir())
	if err == nil {
		err = d.removeFolder(ctx, manifest.Folder)
	}
	if err != nil {
		return false, err
	}
	return d.commit(ctx, "Leave out the Workbenches")
}

// withGrants lets the Workbench have the secrets that it lists, since whoever set them also named its folder.
func withGrants(given config.RepoSecrets, w workbench) config.RepoSecrets {
	grants := config.RepoSecrets{}
	maps.Copy(grants, given)
	for name := range w.secrets {
		grants[name] = []string{owner + "/*"}
	}
	return grants
}
