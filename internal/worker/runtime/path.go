package runtime

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// ownProgram is the name of this program on a process's PATH.
const ownProgram = "wbbot"

// SearchPath returns the bin folder of each toolchain, the folders of the worker's own PATH that are visible, and the usual ones.
func SearchPath(toolchains []string, visible func(folder string) bool) (folders []string) {
	for _, toolchain := range toolchains {
		folders = append(folders, filepath.Join(toolchain, "bin"))
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) && visible(folder) {
			folders = append(folders, folder)
		}
	}
	return append(folders, "/usr/local/bin", "/usr/bin", "/bin")
}

// Programs returns the names of all that a process will find on its PATH, sorted.
func Programs(r Runtime) []string {
	if traits := r.Traits(); traits.Image != "" {
		return traits.Programs
	}
	found := map[string]bool{ownProgram: true}
	for _, folder := range r.SearchPath() {
		entries, _ := os.ReadDir(folder) // a PATH may name what is not there
		for _, entry := range entries {
			if !found[entry.Name()] && isProgram(folder, entry.Name()) {
				found[entry.Name()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Has reports whether the box's processes will find a program on their PATH.
func (b *Box) Has(program string) bool {
	if traits := b.Traits(); traits.Image != "" {
		return slices.Contains(traits.Programs, program)
	}
	return slices.ContainsFunc(b.runtime.SearchPath(), func(folder string) bool { return isProgram(folder, program) })
}

func isProgram(folder, name string) bool {
	_, err := exec.LookPath(filepath.Join(folder, name))
	return err == nil
}

// lender is a runtime whose processes find the host's files at other paths.
type lender interface {
	HostCommand(program string, files ...string) ([]string, error)
}

// HostCommand returns the arguments that start a program of the host's on files of the host's, such
// as an interpreter on a script. The process must have them all among its [Process.Programs].
func (b *Box) HostCommand(program string, files ...string) ([]string, error) {
	if runtime, lends := b.runtime.(lender); lends {
		return runtime.HostCommand(program, files...)
	}
	return append([]string{program}, files...), nil
}
