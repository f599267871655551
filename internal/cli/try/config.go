package try

import (
	"os"
	"path/filepath"

	"wbbot/config"
	"wbbot/internal/cli/report"
	"wbbot/internal/localhub"
)

// takeOrgConfig gives the stand-in's account a .github repository with the config at path, if there is one.
func takeOrgConfig(hub *localhub.Hub, path string) (config.File, error) {
	org, err := report.ReadOrg(path)
	if err != nil || path == "" {
		return org, err
	}
	if _, problem := config.ParseOrg(org); problem != nil {
		return org, problem
	}
	_, err = hub.CreateRepo(owner+"/"+config.OrgRepo, localhub.Files{config.OrgPaths[0]: string(org.Content)})
	return org, err
}

// takeConfig commits the config in the working tree at top to the stand-in's default branch, if that has another.
// Otherwise a new config could be tried only after it was merged.
func (s *scenario) takeConfig(top string, org config.File) error {
	for i, path := range config.Paths {
		own, absent := os.ReadFile(filepath.Join(top, path))
		if top == "" || absent != nil {
			continue
		}
		if _, err := report.Parse(config.Files{Own: config.File{Name: path, Content: own}, Org: org}); err != nil {
			return err
		}
		if err := s.replaceConfig(path, config.Paths[1-i], string(own)); err != nil {
			return err
		}
		break
	}
	files := config.Files{Org: org}
	for _, path := range config.Paths {
		if content, absent := s.repo.File(mainBranch, path); absent == nil {
			files.Own = config.File{Name: path, Content: []byte(content)}
		}
	}
	repo, _ := files.Parse() // the bot says what is wrong with it
	s.hasCommands = s.hasCommands || !repo.Environment.IsZero() || len(repo.Verify) > 0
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
