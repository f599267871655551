package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"

	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/supervisor"
)

// podman uses none of the machine's storage, settings or credentials.
type podman struct{ engine *Engine }

const (
	settingsFile   = "containers.conf"
	authFile       = "auth.json"
	policyFile     = "policy.json"
	registriesFile = "registries.conf"
)

// policy keeps a Dockerfile's FROM to registries. Other transports would read the host's files.
const policy = `{"default": [{"type": "reject"}], "transports": {
	"docker": {"": [{"type": "insecureAcceptAnything"}]},
	"containers-storage": {%q: [{"type": "insecureAcceptAnything"}]}}}`

func isRoot() bool { return os.Getuid() == 0 }

// state is the folder for what podman knows of running containers. It allows a path of 50 bytes, and records that in each storage.
func (p *podman) state(names ...string) string {
	return filepath.Join("/tmp", p.engine.id(), filepath.Join(names...))
}

func (p *podman) prepare(ctx context.Context) error {
	if err := os.Mkdir(p.state(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Lstat(p.state()); err != nil || info.Mode() != fs.ModeDir|0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a private folder of this user: remove it", p.state())
	}
	settings := "[engine]\nlock_type = \"file\"\nevents_logger = \"none\"\n"
	if isRoot() {
		settings += "cgroup_manager = \"cgroupfs\"\n"
	}
	if runc := findRunc(); runc != "" { // crun refuses a machine that has both versions of control groups
		settings += fmt.Sprintf("runtime = %q\n", runc)
	}
	settings += fmt.Sprintf("[network]\nnetwork_config_dir = %q\n", p.state("networks"))
	for name, content := range map[string]string{settingsFile: settings, authFile: "{}", registriesFile: `unqualified-search-registries = ["docker.io"]`} {
		if err := os.WriteFile(p.engine.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	out, err := p.engine.own().call(ctx, nil, "info", "--format", "{{json .Host.CgroupControllers}}")
	var controllers []string
	if err := cmp.Or(err, json.Unmarshal(out, &controllers)); err != nil {
		return err
	}
	for _, needed := range []string{"memory", "pids", "cpu"} {
		if !slices.Contains(controllers, needed) {
			return fmt.Errorf("it cannot limit a container, as this user lacks the %s controller of cgroups v2: have systemd delegate memory, pids and cpu", needed)
		}
	}
	return nil
}

func findRunc() string {
	path, _ := exec.LookPath("runc")
	system, _ := exec.LookPath("/usr/sbin/runc")
	return cmp.Or(path, system)
}

func (p *podman) close() {
	if !isRoot() { // this ends the process that keeps podman's user namespace open
		_, _ = p.engine.own().call(context.Background(), nil, "system", "migrate")
	}
	_ = os.RemoveAll(p.state()) // it is made again
}

func (p *podman) command(s Storage) []string {
	return []string{
		Podman, "--root", s.Path("storage"), "--runroot", p.state(s.Key), "--tmpdir", p.state("tmp"),
		"--storage-driver", "overlay", "--storage-opt", "overlay.skip_mount_home=true", // or a mount would outlast the worker
		"--default-mounts-file", os.DevNull, // some systems add their subscription's keys
	}
}

func (p *podman) env() []string {
	own := []string{
		"CONTAINERS_CONF=" + p.engine.path(settingsFile), "REGISTRY_AUTH_FILE=" + p.engine.path(authFile), "CONTAINERS_REGISTRIES_CONF=" + p.engine.path(registriesFile),
	}
	return append(own, p.engine.inherited("REGISTRY_AUTH_FILE", "CONTAINERS_REGISTRIES_CONF", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")...)
}

// confinement starts the container as its root, which is the worker's user. The supervisor then gives that up.
func (*podman) confinement() []string {
	return []string{
		"--user", "0:0", "--read-only-tmpfs=false", "--image-volume", "ignore", "--no-hosts", "--passwd=false", "--http-proxy=false",
		"--systemd", "false", "--stop-timeout", "0", "--ulimit", "nproc=" + processes(),
	}
}

func (p *podman) pull(ctx context.Context, s Storage, reference string, job Job) error {
	return p.offline(ctx, s, job, "pull", reference)
}

func (p *podman) build(ctx context.Context, s Storage, dockerfile, folder string, job Job) error {
	// The host's network is here that of the empty namespace. The format is the one that knows SHELL.
	args := []string{"build", "--network", "host", "--format", "docker", "--layers=false", "--force-rm", "--pull=missing",
		"--ulimit", "nofile=" + openFiles(), "--ulimit", "nproc=" + processes(), "--tag", s.tag(), "--file", dockerfile}
	// A step that is killed would otherwise leave its state in /run.
	args = append(args, "--runtime-flag", "root="+s.Path(scratchFolder, "runtime"))
	if isRoot() { // any other user's control groups are systemd's, which cannot be reached from the namespaces
		args = slices.Concat(args, buildLimits(job.Limits), []string{"--cgroup-parent", p.buildGroup(s)})
		defer p.removeBuildGroup(s)
	}
	return p.offline(ctx, s, job, append(args, folder)...)
}

func (p *podman) buildGroup(s Storage) string { return "/" + p.engine.id() + "-" + s.Key }

// removeBuildGroup deletes the control group that a killed step leaves, in either version's hierarchies.
func (p *podman) removeBuildGroup(s Storage) {
	groups, _ := filepath.Glob("/sys/fs/cgroup/*" + p.buildGroup(s)) // the pattern is valid
	for _, group := range append(groups, "/sys/fs/cgroup"+p.buildGroup(s)) {
		_ = os.Remove(group) // mostly there is none
	}
}

// offline runs podman itself in namespaces of its own, so that all its requests go through the job's
// proxy, those for FROM and ADD included, it changes no other storage, and its processes and mounts end with the worker.
func (p *podman) offline(ctx context.Context, s Storage, job Job, args ...string) error {
	scratch, err := p.newScratch(ctx, s)
	if err != nil {
		return err
	}
	defer func() { _ = p.removeAll(context.WithoutCancel(ctx), scratch) }() // or it goes with the storage
	stopProxy, err := serveProxy(ctx, scratch, job.Proxy)
	if err != nil {
		return err
	}
	defer stopProxy()
	control, given, err := supervisor.Pair()
	if err != nil {
		return err
	}
	defer given.Close()
	defer control.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, release, err := runtime.GroupCommand(context.WithoutCancel(ctx), p.asRoot(
		"unshare", "--net", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child", p.engine.loans.executable, supervisor.Name)...)
	if err != nil {
		return err
	}
	defer release()
	var said runtime.Tail
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = scratch, given, &said, outputGrace
	cmd.Env = append(p.env(), supervisor.RoleVariable+"="+supervisor.RoleOffline, supervisor.WritableVariable+"="+s.Path()+":"+p.state())
	if err := errors.Join(cmd.Start(), given.Close()); err != nil {
		return err
	}
	go func() { stop(job.Limits.Watch(ctx, cmd.Process.Pid, s.Path())) }()
	status, err := supervisor.Run(ctx, control, supervisor.Command{
		Args: slices.Concat([]string{p.engine.loans.executable, "relay"}, p.command(s), args[:1], []string{"--signature-policy", filepath.Join(scratch, policyFile)}, args[1:]),
		Env:  append(runtime.RelayEnv(proxySocket), "TMPDIR="+scratch), Inherit: true,
	}, supervisor.Streams{Stdout: job.Output, Stderr: job.Output})
	if _, _ = control.Close(), cmd.Wait(); errors.Is(err, supervisor.ErrGone) {
		return fmt.Errorf("podman cannot be taken off the network: %s", &said)
	}
	return cmp.Or(err, runtime.Exit(status))
}

// newScratch makes the folder for a job's temporary files, among them those of RUN --mount=type=cache.
func (p *podman) newScratch(ctx context.Context, s Storage) (string, error) {
	dir := s.Path(scratchFolder)
	if err := errors.Join(p.removeAll(ctx, dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, policyFile), fmt.Appendf(nil, policy, "[overlay@"+s.Path("storage")+"]"), 0o600)
}

// asRoot returns a command that runs as the root of podman's user namespace.
func (p *podman) asRoot(args ...string) []string {
	if isRoot() {
		return args
	}
	return slices.Concat(p.command(p.engine.own()), []string{"unshare"}, args)
}

// removeAll also deletes the files that belong to an image's other users.
func (p *podman) removeAll(ctx context.Context, dir string) error {
	if err := os.RemoveAll(dir); err == nil || isRoot() {
		return err
	}
	_, err := p.engine.own().call(ctx, nil, "unshare", "rm", "-rf", dir)
	return err
}

func (p *podman) remove(ctx context.Context, s Storage) error {
	p.removeBuildGroup(s)
	return errors.Join(p.removeAll(ctx, s.Path()), os.RemoveAll(p.state(s.Key)))
}

// processes asks for no more than podman may have, which lowers its own limit to the kernel's highest ID. The limit that counts is the control group's.
func processes() string {
	most := uint64(1 << 15) // the kernel's default
	if self, err := procfs.Self(); err == nil {
		if limits, err := self.Limits(); err == nil {
			most = min(most, limits.Processes)
		}
	}
	return fmt.Sprintf("%d:%[1]d", most)
}
