package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wbbot/config"
)

// environmentNotes says what the environment of the config at path needs of the server, and which of its files are missing.
func environmentNotes(path string, e config.Environment) (notes []string) {
	if e.Image != (config.Image{}) {
		notes = append(notes, "Its image needs podman or Docker on the server.")
	}
	if len(e.Secrets) > 0 {
		notes = append(notes, "The server must grant it these in WBBOT_REPO_SECRETS: "+strings.Join(e.Secrets, ", ")+".")
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if path == "" || err != nil || filepath.Base(folder) != ".github" || e.Image.Build == "" { // elsewhere, its repository is not known
		return notes
	}
	for _, needed := range []string{e.Image.Build, e.Image.Context} {
		if _, err := os.Stat(filepath.Join(folder, "..", needed)); err != nil {
			notes = append(notes, fmt.Sprintf("Warning: environment.image names %q, which is not in the repository. Its paths start at the repository's top.", needed))
		}
	}
	return notes
}
