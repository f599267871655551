package starter

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"

	"github.com/tailscale/hujson"

	"wbbot/config"
)

// devContainer is what matters here of devcontainer.json.
type devContainer struct {
	Image               string
	Dockerfile, Context string // the older spelling of those in Build
	Build               struct {
		Dockerfile, Context, Target string
		Args                        map[string]any
	}
	Features          map[string]any
	PostCreateCommand any
}

func unmarshalWithComments(content []byte, into any) error {
	plain, err := hujson.Standardize(append(content, '\n')) // which ends a last comment
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}

func (d *draft) addDevContainer() error {
	file := d.first(".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json")
	if file == "" {
		return nil
	}
	var c devContainer
	if err := d.decode(file, &c, unmarshalWithComments); err != nil {
		return err
	}
	image := config.Image{Reference: c.Image}
	if dockerfile := cmp.Or(c.Build.Dockerfile, c.Dockerfile); dockerfile != "" {
		image = config.Image{Build: path.Join(path.Dir(file), dockerfile), Context: path.Join(path.Dir(file), cmp.Or(c.Build.Context, c.Context))}
	}
	if !config.IsImageReference(image.Reference) && (!d.exists(image.Build) || !d.exists(image.Context)) {
		d.note("%s names no plain image, and no Dockerfile in the repository. Set environment.image yourself if runs need one.", file)
		return nil
	}
	d.image, d.found = image, append(d.found, "the dev container")
	d.note("The image needs podman or Docker on the server. Without the line, runs use the server's own programs.")
	if len(c.Features) > 0 || len(c.Build.Args) > 0 || c.Build.Target != "" || c.PostCreateCommand != nil {
		d.note("Only the image was taken from %s, without features, build arguments, a target or commands. Add what runs need of those.", file)
	}
	return nil
}

// exists is false for a path that is empty or leaves the repository.
func (f folder) exists(path string) bool {
	_, err := fs.Stat(os.DirFS(f.dir), path)
	return err == nil
}
