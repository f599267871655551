package try

import (
	"fmt"
	"os"
	"path/filepath"

	"wbbot/config"
	"wbbot/internal/localhub"
)

// takeConfig commits the config in the working tree at top to the stand-in's default branch, if that has another.
// Otherwise a new config could be tried only after it was merged.
func (s *scenario) takeConfig(top string) error {
	for i, path := range config.Paths {
		own, absent := os.ReadFile(filepath.Join(top, path))
		if top == "" || absent != nil {
			continue
		}
		if _, err := config.ParseRepo(own); err != nil {
			return fmt.Errorf("%s is not valid:\n%w", path, err)
		}
		if err := s.replaceConfig(path, config.Paths[1-i], string(own)); err != nil {
			return err
		}
		break
	}
	for _, path := range config.Paths {
		content, _ := s.repo.File(mainBranch, path)
		repo, _ := config.ParseRepo([]byte(content)) // the bot says what is wrong with it
		s.hasCommands = s.hasCommands || !repo.Environment.IsZero() || len(repo.Verify) > 0
	}
	return nil
}

func (s *scenario) replaceConfig(path, otherName, content string) error {
	const message = "Take the config from the folder"
	if committed, _ := s.repo.File(mainBranch, path); committed == content {
		return nil
	}
	if _, absent := s.repo.File(mainBranch, otherName); absent == nil {
		if _, err := s.repo.Remove(mainBranch, message, otherName); err != nil {
			return err
		}
	}
	s.notes = append(s.notes, "Runs use "+path+" as it is in your folder. A server reads it from the default branch.")
	_, err := s.repo.Commit(mainBranch, message, localhub.Files{path: content})
	return err
}
