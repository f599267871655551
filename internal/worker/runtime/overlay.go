package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An overlay shows a folder of a box on top of shared, read-only layers, and keeps what is written in the box. Only root may
// mount one for the whole machine. So a process that does nothing else holds them in a mount namespace of its own: the
// worker reads the files through that process's /proc/PID/root, and starts commands in its namespace.

// What a box with overlays has besides its folders.
const (
	layersFile = "layers.json"
	upperDir   = "upper" // what has been written to each folder
	workDir    = "work"  // the kernel's
)

// overlays is the state of a box's mounts.
type overlays struct {
	layers map[Folder][]string // the lowest first
	holder int                 // the process, or zero
	stop   func()
}

// overlays returns the box's present mounts. A request from a run's process may still ask while the run is being ended.
func (b *Box) overlays() *overlays { return cmp.Or(b.mounts.Load(), &overlays{}) }

// AddLayers puts folders of the host beneath all that some of the box's folders have. No process may be running in the box.
func (b *Box) AddLayers(ctx context.Context, added map[Folder]string) error {
	if len(added) == 0 {
		return nil
	}
	layers := map[Folder][]string{}
	maps.Copy(layers, b.overlays().layers)
	b.Unmount()
	for folder, layer := range added {
		if layers[folder] == nil {
			err := errors.Join(
				os.MkdirAll(b.path(upperDir), 0o700), os.MkdirAll(b.path(workDir, string(folder)), 0o700),
				os.Rename(b.path(string(folder)), b.path(upperDir, string(folder))), os.Mkdir(b.path(string(folder)), 0o700),
			)
			if err != nil {
				return err
			}
		}
		layers[folder] = slices.Insert(layers[folder], 0, layer)
	}
	encoded, _ := json.Marshal(layers) // strings always encode
	if err := os.WriteFile(b.path(layersFile), encoded, 0o600); err != nil {
		return err
	}
	return b.Mount(ctx)
}

// Mount mounts the box's overlays, if it has any, as is needed after a restart. [Box.Unmount] must follow.
func (b *Box) Mount(ctx context.Context) error {
	var layers map[Folder][]string
	saved, err := os.ReadFile(b.path(layersFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err := errors.Join(err, json.Unmarshal(saved, &layers)); err != nil {
		return err
	}
	args := []string{"bwrap", "--unshare-user", "--dev-bind", "/", "/"}
	for folder, lower := range layers {
		for _, layer := range lower {
			args = append(args, "--overlay-src", layer)
		}
		args = append(args, "--overlay", b.path(upperDir, string(folder)), b.path(workDir, string(folder)), b.path(string(folder)))
	}
	holder, stop, err := hold(context.WithoutCancel(ctx), args)
	if err != nil {
		return fmt.Errorf("mount the run's overlays: %w", err)
	}
	b.mounts.Store(&overlays{layers, holder, stop})
	return nil
}

// hold starts a process that waits in a sandbox, and returns its ID.
func hold(ctx context.Context, bwrap []string) (pid int, stop func(), err error) {
	cmd, release, err := GroupCommand(ctx, append(bwrap, "/bin/sh", "-c", "echo $$; read -r _")...)
	if err != nil {
		return 0, nil, err
	}
	var said Tail
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH")}, &said
	stdin, noInput := cmd.StdinPipe()
	stdout, noOutput := cmd.StdoutPipe()
	if err := cmp.Or(noInput, noOutput, cmd.Start()); err != nil {
		release()
		return 0, nil, err
	}
	stop = func() {
		defer release()
		_, _ = stdin.Close(), cmd.Wait()
	}
	if _, err := fmt.Fscanln(stdout, &pid); err != nil {
		stop()
		return 0, nil, errors.New(cmp.Or(said.String(), err.Error()))
	}
	return pid, stop, nil
}

// Unmount ends the box's overlays. What was written stays on the disk.
func (b *Box) Unmount() {
	if was := b.mounts.Swap(nil); was != nil {
		was.stop()
	}
}

// HasLayers reports whether a folder is an overlay. A subfolder that comes from a layer cannot be renamed, only copied.
func (b *Box) HasLayers(folder Folder) bool { return b.overlays().layers[folder] != nil }

func (o *overlays) root() string { return fmt.Sprintf("/proc/%d/root", o.holder) }

// Enter returns a command of the host's, with paths from [Box.Outside], as it must be started to see the box's overlays.
func (b *Box) Enter(command []string) []string {
	if b.overlays().holder == 0 {
		return command
	}
	nsenter, _ := exec.LookPath("nsenter") // CanOverlay has found it
	entered := []string{nsenter, "--user", "--mount", "--preserve-credentials", "--target", fmt.Sprint(b.overlays().holder), "--"}
	for _, arg := range command {
		if path, inBox := strings.CutPrefix(arg, b.overlays().root()+b.dir); inBox {
			arg = b.dir + path
		}
		entered = append(entered, arg)
	}
	return entered
}

// CanOverlay tries an overlay in a new folder at dir, with a process of r's in it. Its error says why there are none.
func CanOverlay(ctx context.Context, r Runtime, dir string) (err error) {
	if !r.Traits().Overlays {
		return errors.New("this runtime has no overlays")
	}
	box := NewBox(r, dir)
	defer func() { err = errors.Join(err, box.Remove()) }()
	layer := box.path("layer")
	if err := errors.Join(box.Create(), os.MkdirAll(filepath.Join(layer, "folder"), 0o700)); err != nil {
		return err
	}
	var said Tail
	if err = box.AddLayers(ctx, map[Folder]string{Workspace: layer}); err == nil {
		// Some file systems take the mount, and then cannot record that a folder was replaced.
		err = box.Run(ctx, Process{Args: []string{"sh", "-c", "rmdir folder && mkdir folder"}, Writable: []Folder{Workspace}, Stderr: &said})
	}
	if err != nil {
		return fmt.Errorf("overlays need bubblewrap 0.11, nsenter and Linux 5.11: %s", cmp.Or(said.String(), err.Error()))
	}
	return nil
}
