package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
)

// containersPart is the name under which [Options.CheckEngine] reports on the container engine.
const containersPart = "containers"

// cache checks that the disk has room for all that WBBOT_CACHE_GB lets a worker keep.
func (r *Report) cache(ctx context.Context, s config.Settings) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(s.DataDir, &disk)
	for dir := s.DataDir; errors.Is(err, fs.ErrNotExist); err = syscall.Statfs(dir, &disk) { // a worker's is made when it first starts
		dir = filepath.Dir(dir)
	}
	if err != nil {
		r.Warn("cache", "The free space of WBBOT_DATA_DIR is not known: "+err.Error())
		return
	}
	free := float64(disk.Bavail) * float64(disk.Bsize) / 1e9
	room := free
	if room < s.Engine.CacheGB {
		room += gigabytesIn(ctx, s.EngineDir())
	}
	if room < s.Engine.CacheGB {
		r.Warn("cache", fmt.Sprintf("It may grow to %g GB, but its disk has room for %.1f. Lower WBBOT_CACHE_GB, or make room.", s.Engine.CacheGB, room))
	} else {
		r.OK("cache", fmt.Sprintf("up to %g GB, and its disk has %.1f GB free", s.Engine.CacheGB, free))
	}
}

// gigabytesIn counts what can be read of a folder that a server may be changing.
func gigabytesIn(ctx context.Context, dir string) (total float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += float64(info.Size()) / 1e9
			}
		}
		return ctx.Err()
	})
	return total
}

// secrets checks that each secret in WBBOT_REPO_SECRETS has a value.
func (r *Report) secrets(e config.Engine) {
	for _, name := range slices.Sorted(maps.Keys(e.RepoSecrets)) {
		if e.Secrets[name] == "" {
			r.Warn("secrets", fmt.Sprintf("%s is granted but has no value, so runs that ask for it are refused. Set WBBOT_SECRET_%[1]s.", name))
		} else {
			r.OK("secrets", name+" for "+strings.Join(e.RepoSecrets[name], ", "))
		}
	}
}

// config checks the repository's config, and that this server has what its environment asks for. It runs no command.
func (t *trial) config(ctx context.Context) {
	loaded, err := t.configs.Load(ctx, t.repo)
	switch {
	case err != nil:
		t.Fail("config", "It cannot be read: "+ghapp.Message(err))
	case loaded.Problem != nil:
		t.Fail("config", loaded.Problem.Error())
		return
	case loaded.Path == "" && loaded.OrgPath == "":
		t.OK("config", "none, so patches are not verified; wbbot init writes one")
	case loaded.Path != "" && loaded.OrgPath != "":
		t.OK("config", loaded.Path+" over "+loaded.OrgPath+" is valid")
	default:
		t.OK("config", cmp.Or(loaded.Path, loaded.OrgPath)+" is valid")
	}
	if loaded.Environment.IsZero() && len(loaded.Verify) == 0 {
		return
	}
	if t.settings.IsHosted() {
		t.Warn("environment", "The hosted platform has neither environment nor verify, so runs go without them.")
	} else if lacks := append(t.secretsLack(loaded.Environment.Secrets), t.imageLacks(ctx, loaded.Environment.Image)...); len(lacks) > 0 {
		t.Fail("environment", strings.Join(lacks, "\n"))
	} else {
		t.OK("environment", "lacks no secret or container engine; wbbot try --repo runs its commands")
	}
}

func (t *trial) secretsLack(names []string) (lacks []string) {
	e, repository := t.settings.Engine, t.repo.FullName()
	for _, name := range names {
		if !e.RepoSecrets.Grants(repository, name) {
			lacks = append(lacks, fmt.Sprintf("The secret %s is not granted. Add %[1]s=%s to WBBOT_REPO_SECRETS.", name, repository))
		}
		if e.Secrets[name] == "" {
			lacks = append(lacks, fmt.Sprintf("The secret %s has no value. Set WBBOT_SECRET_%[1]s.", name))
		}
	}
	return lacks
}

func (t *trial) imageLacks(ctx context.Context, image config.Image) (lacks []string) {
	hasEngine := t.settings.Engine.ContainerEngine != "none" && slices.Contains(t.works, containersPart) // to be off by choice is ok too
	if image != (config.Image{}) && !hasEngine {
		lacks = append(lacks, fmt.Sprintf("The image %q needs a container engine. Install podman or Docker, and check WBBOT_CONTAINER_ENGINE.",
			cmp.Or(image.Reference, image.Build)))
	}
	if image.Build == "" {
		return lacks
	}
	if _, blob, err := t.repo.Read(ctx, image.Build, t.tip); err != nil && !ghapp.IsGone(err) {
		return append(lacks, "The Dockerfile cannot be read: "+ghapp.Message(err))
	} else if blob == "" {
		return append(lacks, fmt.Sprintf("There is no Dockerfile %q on %s. Mend environment.image.build.", image.Build, t.branch))
	}
	return lacks
}
