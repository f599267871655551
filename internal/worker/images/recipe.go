package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
	"wbbot/internal/workerapi"
)

// Recipe is a Dockerfile and its context.
type Recipe struct {
	Name       string // for people
	Dockerfile []byte
	Context    Files
	// Write puts some of the context's files into a folder.
	Write func(ctx context.Context, dir string, files Files) error
}

// Files has each file's mode and a hash of its content, by its path in the context.
type Files map[string]git.Object

// below returns a path as seen from a folder, and whether it lies there.
func below(folder, name string) (string, bool) {
	if folder == "." || folder == "" {
		return name, true
	}
	return strings.CutPrefix(name, folder+"/")
}

// FromPackage returns the recipe of a Workbench's image. A context above the package is cut down to the package.
func FromPackage(pkg manifest.Package, image workerapi.Image) (Recipe, error) {
	dockerfile, found := pkg.File(image.Build)
	if !found {
		return Recipe{}, fmt.Errorf("this Workbench's Dockerfile, %s, lies outside its package: move it in, or name a published image", image.Build)
	}
	recipe, contents := Recipe{Name: "the Workbench's " + image.Build, Dockerfile: dockerfile, Context: Files{}}, map[string][]byte{}
	if !filepath.IsLocal(image.Context) {
		recipe.Name += " (with the package as its context, since " + image.Context + " lies outside it)"
		image.Context = "."
	}
	const plain, executable = "100644", "100755"
	for _, file := range pkg.Files {
		if name, within := below(image.Context, file.Path); within {
			object := git.Object{Mode: plain, ID: fmt.Sprintf("%x", sha256.Sum256(file.Content))}
			if file.Executable {
				object.Mode = executable
			}
			recipe.Context[name], contents[name] = object, file.Content
		}
	}
	recipe.Write = func(_ context.Context, dir string, files Files) (err error) {
		for name, object := range files {
			target, mode := filepath.Join(dir, name), fs.FileMode(0o644)
			if object.Mode == executable {
				mode = 0o755
			}
			err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, contents[name], mode))
		}
		return err
	}
	return recipe, nil
}

// FromCommit returns the recipe of a repository's image. The commit is its default branch's tip.
func FromCommit(ctx context.Context, tip checkout.Commit, image workerapi.Image) (Recipe, error) {
	if tip.ID == "" {
		return Recipe{}, errors.New("an image is built from the default branch, and the repository has none")
	}
	dockerfile, err := tip.ReadFile(ctx, image.Build)
	if errors.Is(err, fs.ErrNotExist) {
		return Recipe{}, fmt.Errorf("environment.image.build names %s, and the default branch has no such file", image.Build)
	} else if err != nil {
		return Recipe{}, fmt.Errorf("read %s: %w", image.Build, err)
	}
	recipe := Recipe{Name: image.Build, Dockerfile: dockerfile, Context: Files{}}
	recipe.Write = func(ctx context.Context, dir string, files Files) error { return tip.Export(ctx, dir, files) }
	entries, err := tip.Objects(ctx)
	for _, entry := range entries {
		if name, within := below(path.Clean(image.Context), entry.Path); within && !entry.IsSubmodule() {
			recipe.Context[name] = entry.Object
		}
	}
	if err == nil && len(recipe.Context) == 0 {
		err = fmt.Errorf("environment.image.context names %s, and the default branch has no such folder", image.Context)
	}
	return recipe, err
}
