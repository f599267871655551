package starter

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// pyproject is what matters here of pyproject.toml.
type pyproject struct {
	BuildSystem map[string]any `toml:"build-system"`
	Project     struct {
		Name   string
		Extras map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
}

// forTests returns the extras or groups that tests usually need.
func forTests(declared map[string]any) []string {
	return slices.DeleteFunc([]string{"dev", "test", "tests", "testing"}, func(name string) bool { return declared[name] == nil })
}

func flags(flag string, values []string) (text string) {
	for _, value := range values {
		text += " " + flag + " " + value
	}
	return text
}

// addPython makes ~/.local a virtual environment, since its bin folder is first on a run's PATH.
func (d *draft) addPython() error {
	var project pyproject
	if err := d.decode("pyproject.toml", &project, toml.Unmarshal); err != nil {
		return err
	}
	const pip = "python -m pip install"
	extras, groups := forTests(project.Project.Extras), forTests(project.Groups)
	d.setup = append(d.setup, "python3 -m venv ~/.local")
	run, getPytest := "", pip+" pytest"
	switch {
	case d.has("uv.lock"):
		d.setup = append(d.setup, pip+" uv", "uv sync --locked"+flags("--extra", extras)+flags("--group", groups))
		run, getPytest = "uv run --no-sync ", "uv pip install pytest"
	case d.has("poetry.lock"):
		d.setup = append(d.setup, pip+" poetry", "poetry install"+flags("--extras", extras))
		run, getPytest = "poetry run ", "poetry run "+getPytest
	default:
		if len(groups) > 0 {
			d.setup = append(d.setup, pip+" 'pip>=25.1'") // the first with --group
		}
		if wanted := d.requirements() + d.ownPackage(project, extras) + flags("--group", groups); wanted != "" {
			d.setup = append(d.setup, pip+wanted)
		}
	}
	// pytest also runs tests that were written for unittest.
	if d.has("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "*/test_*.py", "*/*_test.py", "*/*/test_*.py", "*/*/*/test_*.py") {
		d.setup, d.verify = append(d.setup, getPytest), append(d.verify, run+"python -m pytest")
	}
	return nil
}

func (d *draft) requirements() string {
	return flags("-r", d.glob("requirements.txt", "requirements?dev.txt", "requirements?test.txt", "dev?requirements.txt",
		"test?requirements.txt", "requirements/dev.txt", "requirements/test.txt"))
}

// ownPackage installs the project as editable, so that tests see a run's changes. A pyproject.toml may hold only tools' settings.
func (d *draft) ownPackage(project pyproject, extras []string) string {
	switch {
	case len(extras) > 0:
		return " -e '.[" + strings.Join(extras, ",") + "]'"
	case project.Project.Name != "" || project.BuildSystem != nil || d.has("setup.py"):
		return " -e ."
	default:
		return ""
	}
}
