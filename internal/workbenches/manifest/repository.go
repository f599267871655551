package manifest

import (
	"fmt"
	"regexp"
	"strings"
)

// Folder holds a repository's own Workbenches, each in a folder of its name.
const Folder = ".workbenches"

// OwnPrefix starts the reference to a repository's own Workbench, ./NAME.
const OwnPrefix = "./"

// IsOwnName reports whether a folder's name can be the NAME in ./NAME.
var IsOwnName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,99}$`).MatchString

// CheckOwnName says why a folder in [Folder] could not be run by its name.
func CheckOwnName(name string) error {
	if IsOwnName(name) {
		return nil
	}
	return &Error{Cause: "the folder's name must be lower-case letters, digits and dashes, to be run as ./NAME"}
}

// IsOwn reports whether a reference starts like that to a repository's own Workbench.
func IsOwn(reference string) bool { return strings.HasPrefix(reference, OwnPrefix) }

// GitFile is a file as git lists it in a tree.
type GitFile struct {
	Path, Mode, ID string
	Size           int64
}

// FromGit is [ReadPackage] for the files of a git tree. It calls read, for their contents by ID, only if they are
// within the limits. An error that is not read's is an [*Error].
func FromGit(files []GitFile, read func(ids []string) (map[string][]byte, error)) (Package, error) {
	var size tally
	ids := make([]string, len(files))
	for i, file := range files {
		if ids[i] = file.ID; !strings.HasPrefix(file.Mode, "100") {
			return Package{}, &Error{Cause: fmt.Sprintf("%q is not a regular file; a package holds no symlinks or submodules", file.Path)}
		}
		if err := size.add(file.Path, file.Size); err != nil {
			return Package{}, &Error{Cause: err.Error()}
		}
	}
	contents, err := read(ids)
	pkg := Package{Format: 1}
	for _, file := range files {
		pkg.Files = append(pkg.Files, Entry{file.Path, contents[file.ID], file.Mode == "100755"})
	}
	return pkg, err
}
