package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"wbbot/internal/workbenches/manifest"
)

func TestDockerImageInEitherSpec(t *testing.T) {
	const head = "name: a\nversion: 1.0.0\nrunner: script\ninstructions: instructions.md\n"
	for settings, want := range map[string]string{
		"spec: 0\nruntime: local":                                                            "{  } false false",
		"spec: 0\nruntime: e2b\nimage: example.com/a":                                        "{  } false false",
		"spec: 0\nruntime: docker\nimage: example.com/a:1\ndocker: {}":                       "{example.com/a:1  } true false",
		"spec: 0\nruntime: docker\nimage: {build: ./ci/Dockerfile}":                          "{ ci/Dockerfile .} true false",
		"spec: 0\nruntime: docker\nimage: a\ndocker: {engine: {mode: host}}":                 "{a  } true true",
		"spec: 1\nruntimes: {docker: {image: {build: ci/Dockerfile, context: ./ci/}}}":       "{ ci/Dockerfile ci} true false",
		"spec: 1\nruntimes: {docker: {image: {build: ../../Dockerfile, context: ./../../}}}": "{ ../../Dockerfile ../..} true false",
		"spec: 1\nruntimes: {local: {}, docker: {image: a, docker: {}}}":                     "{a  } true false",
		"spec: 1\nruntimes: {docker: {image: a, docker: {engine: {mode: host}}}}":            "{a  } true true",
	} {
		m, err := manifest.Load(packageOf(head+settings, manifest.Entry{Path: "ci/Dockerfile"}))
		if err != nil {
			t.Errorf("%s: %v", settings, err)
			continue
		}
		image, declared := m.DockerImage()
		if got := fmt.Sprint(image, declared, m.WantsHostDocker()); got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
	failsWith(t, packageOf(head+"spec: 0\nruntime: docker\nimage: {build: absent}"), "image.build must name a file")
	failsWith(t, packageOf(head+"spec: 0\nruntime: docker\nimage: {build: instructions.md, context: /etc}"), "image.context must name a folder")
	failsWith(t, packageOf(head+"spec: 0\nruntime: docker\nimage: a\ndocker: {engine: {}}"), "docker.engine.mode is missing; it must be one of")
}

func TestMoreNamesAreReservedInANewVersion(t *testing.T) {
	for name, reserved := range map[string]bool{"LD_PRELOAD": true, "XDG_DATA_HOME": true, "GITHUB_TOKEN": true, "TMP": true, "TMP_URL": false, "OPENROUTER_API_KEY": false} {
		pkg := packageOf(strings.Replace(valid, "EXTRA", name, 1))
		if _, err := manifest.Load(pkg); err != nil {
			t.Errorf("a stored version with %s: %v", name, err)
		}
		if _, err := manifest.LoadNew(pkg); strings.Contains(fmt.Sprint(err), "line 12: env."+name+" is a reserved name") != reserved {
			t.Errorf("a new version with %s: %v", name, err)
		}
	}
}
