package manifest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

func (c *checker) checkRuntimes() {
	switch {
	case c.Spec == nil:
	case *c.Spec == 0:
		c.require(c.Runtime != "", "runtime", "is required in spec 0")
		c.require(c.Runtimes == nil, "runtimes", "needs spec 1")
		c.require(c.Requirements == nil, "requirements", "needs spec 1")
		c.require(c.Docker == nil || c.Runtime == RuntimeDocker, "docker", "needs runtime: docker")
		c.checkImage("", c.Image, c.Docker)
	case *c.Spec == 1:
		const moved = "belongs to spec 0; spec 1 has runtimes"
		c.require(c.Runtime == "", "runtime", moved)
		c.require(c.Image == nil, "image", moved)
		c.require(c.Docker == nil, "docker", moved)
		c.require(len(c.Runtimes) > 0, "runtimes", "must declare at least one runtime")
		for _, name := range slices.Sorted(maps.Keys(c.Runtimes)) {
			c.checkRuntime(name, c.Runtimes[name])
		}
		c.checkRequirements()
	}
}

func (c *checker) checkRuntime(name string, runtime Runtime) {
	field := "runtimes." + name
	switch name {
	case RuntimeLocal:
		c.require(runtime.Image == nil, field+".image", "is not a setting of this runtime")
	case RuntimeDocker, "e2b":
		c.require(runtime.Image != nil, field+".image", "is required")
	case "daytona":
		c.oneOf(runtime.Class, field+".class", "linux", "windows", "gpu", "macos")
	default:
		c.oneOf(name, field, RuntimeLocal, RuntimeDocker, "e2b", "daytona")
	}
	c.require(runtime.Class == "" || name == "daytona", field+".class", "is a setting of daytona only")
	c.require(runtime.Docker == nil || name == RuntimeDocker, field+".docker", "is a setting of docker only")
	c.checkImage(field+".", runtime.Image, runtime.Docker)
}

func (c *checker) checkImage(prefix string, image *Image, docker *Docker) {
	if docker != nil && docker.Engine != nil {
		c.oneOf(docker.Engine.Mode, prefix+"docker.engine.mode", "host")
	}
	if image != nil && image.Reference == "" {
		_, found := c.pkg.File(image.Build)
		c.require(found || climbs(image.Build), prefix+"image.build", "must name a file in the package")
		c.require(c.pkg.hasFolder(image.Context) || climbs(image.Context), prefix+"image.context", "must name a folder in the package")
	}
}

// climbs reports whether a path leads out of the package, into the repository in which it was written.
func climbs(name string) bool { return strings.HasPrefix(path.Clean(name)+"/", "../") }

func (c *checker) checkRequirements() {
	needs := c.Requirements
	if needs == nil {
		return
	}
	for i, system := range needs.OS {
		c.oneOf(system, fmt.Sprintf("requirements.os[%d]", i), "linux", "macos", "windows")
	}
	for i, arch := range needs.Arch {
		c.oneOf(arch, fmt.Sprintf("requirements.arch[%d]", i), "x64", "arm64")
	}
}
