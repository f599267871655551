package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/runtime"
)

// docker uses the machine's daemon, which keeps the images and does the pulling.
type docker struct {
	engine   *Engine
	rootless bool
}

func (d *docker) prepare(ctx context.Context) error {
	out, err := d.engine.own().call(ctx, nil, "info", "--format", "{{json .}}")
	var info struct {
		MemoryLimit, PidsLimit, CPUCfsQuota bool
		SecurityOptions, ServerErrors       []string
	}
	switch err := cmp.Or(err, json.Unmarshal(out, &info)); {
	case err != nil:
		return err
	case len(info.ServerErrors) > 0:
		return errors.New(info.ServerErrors[0])
	case !info.MemoryLimit || !info.PidsLimit || !info.CPUCfsQuota:
		return errors.New("it cannot limit a container's memory, processes and CPU: see the warnings of docker info")
	}
	d.rootless = slices.Contains(info.SecurityOptions, "name=rootless")
	return nil
}

func (*docker) close()                   {}
func (*docker) command(Storage) []string { return []string{Docker} }

// env chooses the classic builder, since BuildKit cannot join a container's network.
func (d *docker) env() []string {
	return append(d.engine.inherited("DOCKER_HOST", "DOCKER_CONFIG"), "DOCKER_BUILDKIT=0")
}

// confinement starts the container as the worker's user, which a rootless daemon calls root.
func (d *docker) confinement() []string {
	if d.rootless {
		return []string{"--user", "0:0", "--init=false"}
	}
	return []string{"--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), "--init=false"}
}

func (d *docker) pull(ctx context.Context, s Storage, reference string, job Job) error {
	return d.run(ctx, s, job, "pull", reference)
}

// remoteAdd matches an ADD whose source is, or may expand to, a URL or a git repository.
var remoteAdd = regexp.MustCompile(`(?im)^\s*(ONBUILD\s+)?ADD\s(.*[\\` + "`" + `]\s*\n)*.*(://|git@|\$)`)

// build has each step join the network of a container that has only the relay to the job's proxy.
func (d *docker) build(ctx context.Context, s Storage, dockerfile, folder string, job Job) error {
	if text, err := os.ReadFile(dockerfile); err != nil {
		return err
	} else if remoteAdd.Match(text) {
		return errors.New("an ADD may name neither a URL nor a variable, as Docker's daemon would fetch it without the proxy: use RUN curl, or podman")
	}
	const proxyFolder = "/run/wbbot/proxy"
	scratch := s.Path(scratchFolder)
	defer os.RemoveAll(scratch)
	stopProxy, err := serveProxy(ctx, scratch, job.Proxy)
	if err != nil {
		return err
	}
	defer stopProxy()
	env := runtime.RelayEnv(filepath.Join(proxyFolder, proxySocket))
	relay, err := d.engine.startEmpty(ctx, append(mount(scratch, proxyFolder, readOnly), "--env", env[0]), []string{"relay"})
	if err != nil {
		return err
	}
	defer relay.stop()
	// With --pull, a FROM cannot name an image that was built for another repository.
	args := []string{"build", "--network", "container:" + relay.name(), "--pull", "--no-cache", "--force-rm", "--tag", s.tag(), "--file", dockerfile}
	for _, variable := range env[1:] {
		args = append(args, "--build-arg", variable)
	}
	return d.run(ctx, s, job, slices.Concat(args, buildLimits(job.Limits), []string{folder})...)
}

// buildLimits returns the options of build that have the kernel limit its steps.
func buildLimits(limits runtime.Limits) []string {
	const period = 100_000 // microseconds
	memory := fmt.Sprint(limits.Memory)
	return []string{"--memory", memory, "--memory-swap", memory, "--cpu-period", fmt.Sprint(period), "--cpu-quota", fmt.Sprint(int(limits.CPUs * period))}
}

// run runs a command that takes long. The daemon abandons its work when the command is killed.
func (*docker) run(ctx context.Context, s Storage, job Job, args ...string) error {
	cmd, release, err := s.prepareCommand(ctx, args...)
	if err != nil {
		return err
	}
	defer release()
	cmd.Stdout, cmd.Stderr = job.Output, job.Output
	err = cmd.Run()
	return cmp.Or(context.Cause(ctx), err)
}

// remove leaves a pulled image, which others on the machine may use.
func (*docker) remove(ctx context.Context, s Storage) error {
	out, err := s.call(ctx, nil, "images", "--quiet", s.tag())
	if err == nil && strings.TrimSpace(string(out)) != "" {
		_, err = s.call(ctx, nil, "rmi", s.tag())
	}
	return err
}
