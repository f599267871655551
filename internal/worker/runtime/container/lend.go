package container

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
)

// A lent file lies below hostFolder, at the path that it has on the host, where it hides nothing of the image.
// A lent program is started by the host's dynamic loader with the host's libraries, so it works whatever the image has.
const (
	hostFolder    = "/run/wbbot/host"
	ownFolder     = "/run/wbbot/own" // wbbot itself
	toolsFolder   = "/run/wbbot/tools"
	gitCoreFolder = "/run/wbbot/git-core"
)

// loans is what every container gets of the worker's system: wbbot, and git and rg where the worker has them.
type loans struct {
	executable string   // a link to it on the host, named wbbot
	wbbot      []string // the command that starts it in a container
	dir        string   // holds the scripts that start the programs
	paths      []string // of the host
}

// lend writes the scripts into dir.
func lend(ctx context.Context, executable, dir string) (l loans, err error) {
	l = loans{executable: filepath.Join(dir, "wbbot"), dir: dir}
	own, err := linkage(executable)
	if err := errors.Join(err, os.RemoveAll(dir), os.Mkdir(dir, 0o700), os.Symlink(executable, l.executable)); err != nil {
		return l, err
	}
	l.wbbot, l.paths = own.command(ownFolder+"/wbbot"), own.paths()
	if err := l.writeScript(runtime.OwnProgramFolder, "wbbot", l.wbbot); err != nil {
		return l, err
	}
	if rg, absent := locate("rg"); absent == nil {
		err = l.addProgram(rg)
	}
	if git, absent := locate("git"); absent == nil {
		err = errors.Join(err, l.addGit(ctx, git))
	}
	return l, err
}

func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (l *loans) addProgram(program string, env ...string) error {
	linked, err := linkage(program)
	l.paths = append(append(l.paths, program), linked.paths()...)
	return errors.Join(err, l.writeScript(toolsFolder, filepath.Base(program), linked.command(hostFolder+program), env...))
}

// addGit also lends the programs that git starts.
func (l *loans) addGit(ctx context.Context, git string) error {
	out, err := exec.CommandContext(ctx, git, "--exec-path").Output()
	if err != nil {
		return fmt.Errorf("ask git for its programs: %w", err)
	}
	core, templates := strings.TrimSpace(string(out)), filepath.Join(filepath.Dir(git), "../share/git-core/templates")
	linked, err := linkage(git)
	if remote, absent := linkage(filepath.Join(core, "git-remote-http")); absent == nil {
		linked.folders = append(linked.folders, remote.folders...)
	}
	l.paths = append(append(l.paths, core, templates), linked.paths()...)
	entries, unlisted := os.ReadDir(core)
	for _, entry := range entries {
		program, script := filepath.Join(core, entry.Name()), filepath.Join(l.dir, filepath.Base(gitCoreFolder), entry.Name())
		if loader, _ := readELF(program); loader == "" { // as the shell's libraries, which are read and not run
			err = errors.Join(err, os.MkdirAll(filepath.Dir(script), 0o755), os.Symlink(hostFolder+program, script))
		} else {
			err = errors.Join(err, l.writeScript(gitCoreFolder, entry.Name(), linked.command(hostFolder+program)))
		}
	}
	return errors.Join(err, unlisted, l.addProgram(git, "GIT_EXEC_PATH="+gitCoreFolder, "GIT_TEMPLATE_DIR="+hostFolder+templates))
}

// writeScript makes a command available under a name, in a folder of the container.
func (l *loans) writeScript(folder, name string, command []string, env ...string) error {
	quoted := func(words []string) (line string) {
		for _, word := range words {
			line += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		return line
	}
	script := "#!/bin/sh\n"
	if len(env) > 0 {
		script += "export" + quoted(env) + "\n"
	}
	dir := filepath.Join(l.dir, filepath.Base(folder))
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(script+"exec"+quoted(command)+` "$@"`+"\n"), 0o755))
}

func (l *loans) mounts() []string {
	options := mount(l.executable, ownFolder+"/wbbot", readOnly)
	for _, folder := range []string{runtime.OwnProgramFolder, toolsFolder, gitCoreFolder} {
		options = append(options, mount(filepath.Join(l.dir, filepath.Base(folder)), folder, readOnly)...)
	}
	return append(options, lentMounts(l.paths, nil)...)
}

// lentMounts returns the options that lend paths, except those within another, or within one that is already lent.
func lentMounts(paths, already []string) (options []string) {
	shown := slices.Clone(already)
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !within(path, shown) {
			shown, options = append(shown, path), append(options, mount(path, hostFolder+path, readOnly)...)
		}
	}
	return options
}

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// Hides fails if a path lies among the programs and libraries that every container is lent.
func (e *Engine) Hides(paths ...string) error {
	var shown []string
	for _, path := range e.loans.paths {
		if physical, err := filepath.EvalSymlinks(path); err == nil {
			shown = append(shown, physical)
		}
	}
	for _, path := range paths {
		absolute, _ := filepath.Abs(path)
		if physical, err := filepath.EvalSymlinks(absolute); err == nil && within(physical, shown) {
			return fmt.Errorf("every container could read %s: keep data and secrets out of the system's folders of libraries", path)
		}
	}
	return nil
}

// HostCommand is [runtime.Box.HostCommand].
func (r Runtime) HostCommand(program string, files ...string) ([]string, error) {
	linked, err := r.linkage(program)
	command := linked.command(hostFolder + program)
	for _, file := range files {
		command = append(command, hostFolder+file)
	}
	return command, err
}

// borrow returns the options that lend a process its [runtime.Process.Programs], with their libraries.
func (r Runtime) borrow(programs []string) ([]string, error) {
	paths := slices.Clone(programs)
	for _, program := range programs {
		linked, err := r.linkage(program)
		if err != nil {
			return nil, err
		}
		paths = append(paths, linked.paths()...)
	}
	return lentMounts(paths, r.storage.engine.loans.paths), nil
}

func (r Runtime) linkage(program string) (linked, error) {
	if r.runsDirectly(program) {
		return linked{}, nil
	}
	return linkage(program)
}

var commonLibrary = regexp.MustCompile(`^(ld-linux.*|lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+))\.so`)

// runsDirectly reports whether a program was built to run on any system with the image's kind of loader. That is
// preferred, since a program that the host's loader has started cannot start itself again, as node does.
func (r Runtime) runsDirectly(program string) bool {
	loader, libraries := readELF(program)
	return slices.Contains(r.loaders, loader) && !slices.ContainsFunc(libraries, func(name string) bool { return !commonLibrary.MatchString(name) })
}

// readELF returns the loader and the libraries that a program names. A script or a static program has none.
func readELF(program string) (loader string, libraries []string) {
	file, err := elf.Open(program)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open()) // it has just been parsed
			loader = strings.TrimRight(string(name), "\x00")
		}
	}
	libraries, _ = file.ImportedLibraries()
	return loader, libraries
}

// linked is what a program needs of the host. It is zero for a script or a static program.
type linked struct {
	loader  string
	folders []string // of its libraries
}

var listedLibrary = regexp.MustCompile(`=> (/.*) \(0x`)

func linkage(program string) (l linked, err error) {
	loader, _ := readELF(program)
	if loader == "" {
		return l, nil
	}
	list := exec.Command(loader, "--list", program)
	list.Env = []string{}
	out, err := list.Output()
	if err != nil {
		return l, fmt.Errorf("list the libraries of %s: %w", program, err)
	}
	for _, library := range listedLibrary.FindAllStringSubmatch(string(out), -1) {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(library[1])); err == nil {
			l.folders = append(l.folders, folder)
		}
	}
	l.loader, err = filepath.EvalSymlinks(loader)
	return l, err
}

func (l linked) paths() []string {
	if l.loader == "" {
		return nil
	}
	return append([]string{l.loader}, l.folders...)
}

// command returns what starts the program at a path of the container.
func (l linked) command(program string) []string {
	if l.loader == "" {
		return []string{program}
	}
	folders := slices.Compact(slices.Sorted(slices.Values(l.folders)))
	return []string{hostFolder + l.loader, "--library-path", hostFolder + strings.Join(folders, ":"+hostFolder), program}
}
