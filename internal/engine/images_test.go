package engine_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker"
	"wbbot/internal/worker/runtime/container/containertest"
	"wbbot/internal/workerapi"
)

const baseImage = containertest.Domain + "/base:1"

// withImages gives a server podman, and a registry with baseImage.
func withImages(t *testing.T) (func(*setup), *containertest.Registry) {
	containertest.Need(t)
	registry := containertest.NewRegistry(t)
	registry.Push("base:1", nil)
	return func(o *setup) {
		o.Hosts = []string{registry.Host}
		o.Containers = worker.ContainerConfig{Engine: "podman", Executable: must(os.Executable()), Environ: registry.Env}
	}, registry
}

func newImageServer(t *testing.T) (*server, *containertest.Registry) {
	images, registry := withImages(t)
	return newServer(t, images), registry
}

// inImage starts a script whose only runtime is docker. Files come as paths and contents in turn.
func (s *server) inImage(image, script string, files ...string) *run {
	return s.launch(s.imageOrder(image, script, files...))
}

func (s *server) imageOrder(image, script string, files ...string) wb.RunRequest {
	yaml := "spec: 1\nname: test\nversion: 1.0.0\nrunner: script\ninstructions: run.sh\nruntimes: {docker: {image: " + strings.Replace(image+"\n", "\n", "}}\n", 1)
	pkg := manifest.Package{Format: 1, Files: []manifest.Entry{{Path: manifest.File, Content: []byte(yaml)}, {Path: "run.sh", Content: []byte(script)}}}
	for i := 0; i < len(files); i += 2 {
		pkg.Files = append(pkg.Files, manifest.Entry{Path: files[i], Content: []byte(files[i+1])})
	}
	slug := strings.ToLower(rand.Text())
	must(s.Push(s.Context(), slug, pkg))
	return wb.RunRequest{Workbench: wb.Selector{Name: "local/" + slug}, Task: "the task", IdempotencyKey: rand.Text()}
}

func TestStockImageGetsGitAndKeepsItsVariables(t *testing.T) {
	s, registry := newImageServer(t)
	digest := registry.Push("library/golang:1", containertest.Files{"opt/go/bin/go": "#!/bin/sh\necho $GOPATH $GOTOOLCHAIN"},
		"PATH=/opt/go/bin:/bin", "GOPATH=/go", "GOTOOLCHAIN=local", "HOME=/root")
	repo := s.repository("acme/app").configure(workerapi.Environment{Image: workerapi.Image{Reference: "golang:1"}})
	r := s.scriptOn(repo, `set -e; go; echo $HOME $(id -un); wbbot ask Go?
		echo new >made; git add made; git commit -qm Made; git clone -q . /tmp/copy; git -C /tmp/copy log -1 --format=%s; rg -l new .`, "tools: [go]")
	r.answer("yes")
	equal(t, r.ends(wb.StatusCompleted).Text, "/agent/go local\n/agent agent\nyes\nMade\n./made\n")
	contains(t, r.patch(), "+new")
	contains(t, r.transcript(), "pulled the image docker.io/library/golang:1@"+digest)

	registry.Push("library/golang:1", nil)
	asked := registry.Requests.Load()
	failed := s.scriptOn(repo, "echo ran", "tools: [go, cargo]").ends(wb.StatusFailed)
	equal(t, failed.Error, "this Workbench needs the program cargo, which is not on the PATH of the run's image")
	equal(t, registry.Requests.Load(), asked)
}

func TestSetupStartAndVerifyRunInTheImage(t *testing.T) {
	images, registry := withImages(t)
	s, model := agentServer(t, images)
	registry.Serve("/dependency", "from the mirror\n")
	repo := s.repository("acme/app").configure(workerapi.Environment{
		Owner: "app", Image: workerapi.Image{Reference: baseImage}, Setup: "cd; wget -q http://" + registry.Host + "/dependency",
		Start: "httpd -p 8000 -h $HOME", Verify: []string{"wget -qY off -O- 127.0.0.1:8000/dependency | cmp - made"},
	})
	const fetch = "wget -qY off -O- 127.0.0.1:8000/dependency | tee made"
	equal(t, s.scriptOn(repo, fetch).verification(), &wb.Verification{Verified: true})

	registry.Serve("/dependency", "fetched again\n")
	r := s.launch(s.agentOrder("opencode", repo, ""))
	model.Next().Run(fetch)
	after(t, model, "from the mirror").Say("Done.")
	equal(t, r.verification(), &wb.Verification{Verified: true})
}

func TestWorkbenchsImageGetsNoSecretAndDecidesNoCheck(t *testing.T) {
	images, registry := withImages(t)
	s := newServer(t, images, granting("TOKEN=acme/*"))
	registry.Push("ours:1", containertest.Files{"bin/whose": "#!/bin/sh\necho ours", "bin/serve": "#!/bin/sh"})
	registry.Push("theirs:1", containertest.Files{"bin/whose": "#!/bin/sh\necho theirs", "bin/git": "#!/bin/sh\nexit 9"})
	repo := s.repository("acme/app", ".gitignore", "deps\n").configure(workerapi.Environment{
		Image: workerapi.Image{Reference: containertest.Domain + "/ours:1"}, Secrets: []string{"TOKEN"},
		Setup: `echo "$(whose) ${TOKEN:+with a secret}" >>deps`, Start: "serve", Verify: []string{"grep -x 'ours with a secret' deps", "whose | grep ours"},
	})
	request := s.imageOrder(containertest.Domain+"/theirs:1", "cat deps; touch made")
	request.Workspace = &wb.Workspace{Repository: repo.name}
	r := s.launch(request)
	equal(t, r.says(), "theirs")
	contains(t, r.warnings(), "in the Workbench's image, environment.start ended with exit status 127")
	equal(t, r.verification(), &wb.Verification{Verified: true})
}

func TestImageIsBuiltOnceForEachRepositoryFromItsDefaultBranch(t *testing.T) {
	s, _ := newImageServer(t)
	dockerfile := "FROM " + baseImage + "\nCOPY version /\nRUN cat /proc/sys/kernel/random/uuid >>/version\n"
	built := func(name string) *repository {
		return s.repository(name, "dev/Dockerfile", dockerfile, "version", "one ").configure(workerapi.Environment{
			Owner: name, Image: workerapi.Image{Build: "dev/Dockerfile", Context: "."},
		})
	}
	version := func(r *run) string { return r.ends(wb.StatusCompleted).Text }
	repo, other := built("acme/app"), built("acme/other")
	first, second, theirs := s.scriptOn(repo, "cat /version"), s.scriptOn(repo, "cat /version"), s.scriptOn(other, "cat /version")
	contains(t, version(first), "one ")
	equal(t, version(second), version(first))
	lacks(t, version(theirs), version(first))

	repo.commit("unrelated", "change")
	repo.sh("git switch -qc fork")
	repo.commit("version", "forked ", "dev/Dockerfile", "FROM scratch")
	repo.sh("git switch -q -")
	request := s.order("cat /version")
	request.Workspace = &wb.Workspace{Repository: repo.name, Ref: "fork"}
	equal(t, version(s.launch(request)), version(first))

	repo.commit("version", "two ")
	contains(t, version(s.scriptOn(repo, "cat /version")), "two ")
}

func TestBuildHasOnlyItsContextAndTheProxy(t *testing.T) {
	s, registry := newImageServer(t)
	unlisted := containertest.NewRegistry(t)
	registry.Serve("/tool", "fetched\n")
	direct := strings.Replace(unlisted.Host, "0.0.0.0", "127.0.0.1", 1)
	r := s.inImage("{build: image/Dockerfile, context: image}\nrequirements: {memory_gb: 0.5}",
		`cat /tool /added; ls -A /context; env | grep -ic proxy; cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes; true`,
		"image/.env", "KEY=1", "image/Dockerfile", fmt.Sprintf(`FROM %s
			COPY . /context
			ADD http://%[2]s/tool /added
			RUN wget http://%[2]s/tool && ! wget http://%s/v2/ && ! wget -Y off http://%s/v2/`, baseImage, registry.Host, unlisted.Host, direct))
	equal(t, r.ends(wb.StatusCompleted).Text, "fetched\nfetched\nDockerfile\n0\n536870912\n")

	failed := s.inImage("{build: Dockerfile}", "true", "Dockerfile", "FROM scratch\nADD http://"+direct+"/v2/ /added").ends(wb.StatusFailed)
	contains(t, failed.Error, "cannot build the image from the Workbench's Dockerfile", "connection refused")
	equal(t, unlisted.Requests.Load(), 0)
}

func TestBadImageFailsTheRunWithItsCause(t *testing.T) {
	s, _ := newImageServer(t)
	repo := s.repository("acme/app").configure(workerapi.Environment{Image: workerapi.Image{Build: "Dockerfile", Context: "."}})
	build := func(dockerfile string) *run {
		return s.inImage("{build: Dockerfile, context: ../..}", "true", "Dockerfile", dockerfile)
	}
	for r, cause := range map[*run]string{
		s.inImage(containertest.Domain+"/absent", "true"):              "manifest unknown",
		s.inImage("Upper/Case", "true"):                                `"Upper/Case" is not the name of an image`,
		s.inImage("{build: ../Dockerfile}", "true"):                    "../Dockerfile, lies outside its package",
		s.scriptOn(repo, "true"):                                       "the default branch has no such file",
		build("FROM " + baseImage + "\nRUN echo no $((1+1)) && false"): "no 2",
		build("FROM scratch\nCOPY run.sh /"):                           "the image needs a /bin/sh",
	} {
		contains(t, r.ends(wb.StatusFailed).Error, cause)
	}
	// Only the last has made an image.
	equal(t, len(must(filepath.Glob(filepath.Join(s.dir, "engine/worker-1/images/storages/????????*")))), 1)
}

func TestDoctorTriesAContainer(t *testing.T) {
	containertest.Need(t)
	o := options(t.TempDir())
	o.Options.Logger = testenv.Logger(t)
	o.Containers = worker.ContainerConfig{Engine: "podman", Executable: must(os.Executable())}
	contains(t, o.diagnosis(t.Context()), "{containers podman <nil>")
	t.Setenv("PATH", t.TempDir())
	contains(t, o.diagnosis(t.Context()), "podman does not work: it is not on the server's PATH")
}
