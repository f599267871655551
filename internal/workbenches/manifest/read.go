package manifest

import (
	"math"
	"strconv"
	"strings"

	"wbbot/internal/text/yamlfile"
)

// This file reads the keys of a manifest and the kinds of their values. The rules for the values are in load.go.

// fields maps each known key to what reads its value.
type fields = map[string]func(yamlfile.Value)

func (c *checker) read(file yamlfile.Value) {
	file.Fields(fields{
		"spec":          optional(&c.Spec, c.readSpec),
		"version":       text(&c.Version),
		"name":          text(&c.Name),
		"description":   text(&c.Description),
		"runner":        text(&c.Runner),
		"runner_config": text(&c.RunnerConfig),
		"model":         optional(&c.Model, readModel),
		"instructions":  text(&c.Instructions),
		"skills":        listOf(&c.Skills, readText),
		"tools":         listOf(&c.Tools, readText),
		"mcps":          listOf(&c.MCPs, readMCP),
		"env":           mapOf(&c.Env, readVariable),
		"workspaces":    mapOf(&c.Workspaces, readWorkspace),
		"runtime":       text(&c.Runtime),
		"image":         optional(&c.Image, readImage),
		"docker":        optional(&c.Docker, readDocker),
		"requirements":  optional(&c.Requirements, readRequirements),
		"runtimes": func(v yamlfile.Value) {
			c.Runtimes = map[string]Runtime{}
			v.Pairs(func(name string, settings yamlfile.Value) {
				c.Runtimes[name], c.runtimeOrder = readRuntime(settings), append(c.runtimeOrder, name)
			})
		},
	})
}

func (c *checker) readSpec(v yamlfile.Value) int {
	spec, err := strconv.ParseFloat(v.Canonical(), 64)
	if c.isStored {
		spec = math.Trunc(spec)
	}
	v.Require(err == nil && (spec == 0 || spec == 1), "must be 0 or 1")
	return int(spec)
}

func readModel(v yamlfile.Value) (model Model) {
	if !v.IsMap() {
		v.Fail("must be a map, such as {id: lab/model}")
		return model
	}
	v.Fields(fields{"id": text(&model.ID), "routes": listOf(&model.Routes, func(v yamlfile.Value) (route Route) {
		v.Fields(fields{"provider": text(&route.Provider), "model": text(&route.Model)})
		return route
	})})
	return model
}

func readMCP(v yamlfile.Value) (server MCP) {
	v.Fields(fields{
		"name": func(v yamlfile.Value) { server.Name = v.Canonical() },
		"url":  text(&server.URL), "transport": text(&server.Transport), "headers": mapOf(&server.Headers, readText),
	})
	return server
}

func readVariable(v yamlfile.Value) (variable Variable) {
	if !v.IsMap() && !v.IsNull() { // it may be the secret itself, so it is not repeated
		v.Fail("must be {} or {required: false}; a secret's value is set on the server, as WBBOT_SECRET_NAME")
		return variable
	}
	v.Fields(fields{"required": optional(&variable.Required, readFlag)})
	return variable
}

func readWorkspace(v yamlfile.Value) (workspace Workspace) {
	v.Fields(fields{"required": optional(&workspace.Required, readFlag), "access": text(&workspace.Access)})
	return workspace
}

func readRuntime(v yamlfile.Value) (runtime Runtime) {
	v.Fields(fields{"image": optional(&runtime.Image, readImage), "docker": optional(&runtime.Docker, readDocker), "class": text(&runtime.Class)})
	return runtime
}

func readImage(v yamlfile.Value) (image Image) {
	if !v.IsMap() {
		return Image{Reference: v.Text()}
	}
	v.Fields(fields{"build": text(&image.Build), "context": text(&image.Context)})
	return image
}

func readDocker(v yamlfile.Value) (docker Docker) {
	v.Fields(fields{"engine": optional(&docker.Engine, func(v yamlfile.Value) (engine DockerEngine) {
		v.Fields(fields{"mode": text(&engine.Mode)})
		return engine
	})})
	return docker
}

func readRequirements(v yamlfile.Value) (needs Requirements) {
	v.Fields(fields{
		"os": listOf(&needs.OS, readText), "arch": listOf(&needs.Arch, readText), "gpu": func(v yamlfile.Value) { needs.GPU = readFlag(v) },
		"cpu": optional(&needs.CPU, readAmount), "memory_gb": optional(&needs.MemoryGB, readAmount), "disk_gb": optional(&needs.DiskGB, readAmount),
	})
	return needs
}

func readText(v yamlfile.Value) string { return v.Text() }

// readFlag takes no "yes" or "no", which the hosted platform reads as text.
func readFlag(v yamlfile.Value) bool {
	word := strings.ToLower(v.Text())
	v.Require(word == "true" || word == "false", "must be true or false")
	return word == "true"
}

func readAmount(v yamlfile.Value) float64 {
	amount, err := strconv.ParseFloat(v.Canonical(), 64)
	v.Require(err == nil && amount > 0 && !math.IsInf(amount, 0), "must be a number above zero with no unit, such as 2 or 0.5")
	return amount
}

func text(into *string) func(yamlfile.Value) {
	return func(v yamlfile.Value) { *into = v.Text() }
}

func optional[Item any](into **Item, read func(yamlfile.Value) Item) func(yamlfile.Value) {
	return func(v yamlfile.Value) { *into = new(read(v)) }
}

// listOf takes no single value for a list of one, since the hosted platform would not.
func listOf[Item any](into *[]Item, read func(yamlfile.Value) Item) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		if !v.IsList() {
			v.Fail("must be a list: put it in [ ], or each entry on a line that starts with -")
			return
		}
		v.Each(func(item yamlfile.Value) { *into = append(*into, read(item)) })
	}
}

func mapOf[Item any](into *map[string]Item, read func(yamlfile.Value) Item) func(yamlfile.Value) {
	return func(v yamlfile.Value) {
		*into = map[string]Item{}
		v.Pairs(func(key string, value yamlfile.Value) { (*into)[key] = read(value) })
	}
}
