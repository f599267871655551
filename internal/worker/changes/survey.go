package changes

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
)

// maxPathBytes is the longest path that Linux opens.
const maxPathBytes = 4095

// survey is what git must not come upon unprepared.
type survey struct {
	tooLong []string
	// repositories are the folders below the top that have a .git, and whether that is a folder or, as in a worktree, a file.
	repositories map[string]fs.FileMode
}

// surveyWorkspace also deletes what git cannot record and may stumble over: a FIFO named .gitignore would block it.
func surveyWorkspace(workspace string) (survey, error) {
	s := survey{repositories: map[string]fs.FileMode{}}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return s, err
	}
	defer root.Close()
	err = s.visit(root, "")
	return s, err
}

// visit goes from one open folder to the next, which works at any depth.
func (s *survey) visit(folder *os.Root, prefix string) error {
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		name := prefix + entry.Name()
		if entry.Name() == ".git" && prefix != "" {
			s.repositories[path.Dir(name)] = entry.Type()
		}
		switch {
		case entry.IsDir() && len(name) <= 2*maxPathBytes:
			err = errors.Join(err, s.descend(folder, entry.Name(), name))
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink|fs.ModeSocket) != 0: // a socket blocks nothing, and its server may still be needed
			err = errors.Join(err, folder.Remove(entry.Name()))
		case len(name) > maxPathBytes && !strings.Contains("/"+name, "/.git/"):
			s.tooLong = append(s.tooLong, name)
		}
	}
	return err
}

func (s *survey) descend(parent *os.Root, child, name string) error {
	folder, err := parent.OpenRoot(child)
	if errors.Is(err, fs.ErrPermission) { // too deep for [runtime.Box.Unlock]
		if err = parent.Chmod(child, 0o700); err == nil {
			folder, err = parent.OpenRoot(child)
		}
	}
	if err != nil {
		return err
	}
	defer folder.Close()
	return s.visit(folder, name+"/")
}

func (s *survey) isRepository(folder string) bool {
	_, is := s.repositories[folder]
	return is
}

// enclosing returns the outermost folder above a path that matches, if there is one.
func enclosing(name string, matches func(folder string) bool) (string, bool) {
	for i := range len(name) {
		if name[i] == '/' && matches(name[:i]) {
			return name[:i], true
		}
	}
	return "", false
}
