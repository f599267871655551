// Package report prints for the terminal: a checked config, and what was spent.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"wbbot/config"
)

// Checked is what is worth knowing of a valid config.
type Checked struct {
	path      string
	Schedules []Firings `json:"schedules"`
	// Notes are about what its environment needs beyond the file.
	Notes []string `json:"notes,omitempty"`
}

// Firings are a schedule's next times, in its own zone.
type Firings struct {
	Name string      `json:"name"`
	Next []time.Time `json:"next"`
}

// CheckConfig validates the file at path or, if that is empty, the config of the current folder.
func CheckConfig(path string, from time.Time) (checked Checked, err error) {
	if path == "" {
		if path, err = findConfig(); err != nil {
			return checked, err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return checked, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, config.MaxRepoBytes+1))
	if err != nil {
		return checked, err
	}
	repo, err := config.ParseRepo(content)
	if err != nil {
		return checked, fmt.Errorf("%s is not valid:\n%w", path, err)
	}
	checked = Checked{path, []Firings{}, environmentNotes(path, repo.Environment)}
	for _, schedule := range repo.Schedules {
		line, err := schedule.Line()
		if err != nil {
			return checked, err
		}
		checked.Schedules = append(checked.Schedules, Firings{schedule.Name, line.Upcoming(from, 5)})
	}
	return checked, nil
}

func findConfig() (string, error) {
	found := slices.DeleteFunc(slices.Clone(config.Paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	switch len(found) {
	case 0:
		return "", errors.New("there is no " + config.Paths[0] + " here: name the file, or run this at the top of the repository")
	case 1:
		return found[0], nil
	default:
		return "", errors.New("both " + strings.Join(found, " and ") + " exist: keep one")
	}
}

// WriteJSON prints for a program.
func (c Checked) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(c) }

// WriteText prints for a person.
func (c Checked) WriteText(w io.Writer) error {
	lines := append([]string{c.path + " is valid."}, c.Notes...)
	for _, schedule := range c.Schedules {
		lines = append(lines, "", schedule.Name)
		for _, at := range schedule.Next {
			lines = append(lines, at.Format("  Mon 2006-01-02 15:04 MST"))
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
