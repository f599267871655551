package starter

import (
	"encoding/json"
	"regexp"
	"strings"
)

// pinnedManager matches package.json's packageManager, up to its checksum.
var pinnedManager = regexp.MustCompile(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)`)

func (d *draft) addNode() error {
	var manifest struct {
		PackageManager string
		Scripts        map[string]any // some people keep comments there, as lists
	}
	if err := d.decode("package.json", &manifest, json.Unmarshal); err != nil {
		return err
	}
	manager, version := d.nodeManager(manifest.PackageManager)
	d.setup = append(d.setup, d.nodeInstall(manager, version)...)
	d.vars = map[string]string{"CI": "true"} // or some test runners wait for changes for ever
	for _, name := range []string{"lint", "typecheck", "build", "test"} {
		// npm init writes a test script that only fails.
		if script, _ := manifest.Scripts[name].(string); script != "" && !strings.Contains(script, "no test specified") {
			d.verify = append(d.verify, manager+" run "+name)
		}
	}
	return nil
}

// nodeManager returns the package manager, with an empty version if the repository names none.
func (d *draft) nodeManager(pinned string) (name, version string) {
	switch match := pinnedManager.FindStringSubmatch(pinned); {
	case match != nil:
		return match[1], match[2]
	case d.has("pnpm-lock.yaml"):
		return "pnpm", ""
	case d.has("yarn.lock"):
		return "yarn", ""
	case d.has("bun.lock", "bun.lockb"):
		return "bun", ""
	default:
		return "npm", ""
	}
}

func (d *draft) nodeInstall(manager, version string) []string {
	const get = "npm install --global --prefix ~/.local "
	switch {
	case manager == "npm" && d.has("package-lock.json", "npm-shrinkwrap.json"):
		return []string{"npm ci"}
	case manager == "npm":
		return []string{"npm install --no-package-lock"}
	case manager == "yarn" && !strings.HasPrefix(version, "1.") && (version != "" || d.has(".yarnrc.yml")):
		return []string{get + "corepack", "yarn install --immutable"} // npm has only Yarn 1
	default:
		return []string{get + strings.TrimSuffix(manager+"@"+version, "@"), manager + " install --frozen-lockfile"}
	}
}
