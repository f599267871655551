package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/coder/acp-go-sdk"

	"wbbot/internal/workbenches/manifest"
	"wbbot/internal/worker/memory"
	"wbbot/internal/worker/rules"
	"wbbot/internal/worker/runner"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// profile is what is particular to one agent.
type profile struct {
	program     string
	interpreter string // that runs the program, if it is a script
	install     string // the command that gets it
	args        []string
	providers   []workerapi.Provider
	withheld    []string // names in a checkout that it would execute whatever it is told
	ownFolders  []string // below HOME; whatever a repository's setup left there is deleted
	skillsNeed  []string // programs
	// ownQuestionTool names the agent's own tool for asking. Without one it is given ask_user.
	ownQuestionTool string
	mode            acp.SessionModeId
	// defaultEffort is the level to ask for when none was chosen, if the agent would not use the model's own by itself.
	defaultEffort string
	logFile       string // below HOME, if it keeps a log beside what it prints
	// prepare writes the agent's settings, and completes its session's request.
	prepare func(setup, *acp.NewSessionRequest) (env []string, err error)
	// memoryFiles returns the files below HOME in which the agent keeps a conversation.
	memoryFiles func(sessionID string) []string
	// restore puts the conversation of an earlier run, and nothing else of it, where the agent will find it.
	restore func(ctx context.Context, s setup, earlier memory.Memory) error
	// inject adds a message to the turn under way. If it does not, the message is sent as a further prompt.
	inject func(ctx context.Context, s *session, message string) (done bool, err error)
}

// settings is the folder, read-only in the sandbox, for what a profile writes.
const settings runtime.Folder = "settings"

// dummyKey stands in for a model key, without which agents do not start.
const dummyKey = "held-by-wbbot"

// setup is a run as a profile sees it. Nothing has run in its box yet.
type setup struct {
	runner.Job
	modelURL     string // without /v1
	callbackURL  string // takes the protocol's calls over HTTP, from code in the agent's process
	instructions string
	// program is the agent's own, with the environment from prepare, for a profile to add arguments to.
	program runtime.Process
}

func (s setup) rules() rules.Rules { return cmp.Or(s.Repository, &runner.Repository{}).Rules }

// inPackage returns the host's path of a file of the Workbench.
func (s setup) inPackage(name string) string {
	return filepath.Join(s.Box.Outside(runtime.Package), name)
}

// copySkills gathers the Workbench's skills in a folder, and then the project's. Of two with one name, the first stays.
func (s setup) copySkills(dir string) error {
	var skills []string
	for _, skill := range s.Manifest.Skills {
		skills = append(skills, s.inPackage(skill))
	}
	for _, skill := range append(skills, s.rules().Skills...) {
		target := filepath.Join(dir, filepath.Base(skill))
		if _, err := os.Stat(target); err == nil {
			continue
		}
		if err := os.CopyFS(target, os.DirFS(skill)); err != nil {
			return err
		}
	}
	return nil
}

// copyRunnerConfig fills a folder from the Workbench's runner_config. A single file becomes name.
func (s setup) copyRunnerConfig(dir, name string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil || s.Manifest.RunnerConfig == "" {
		return err
	}
	source := s.inPackage(s.Manifest.RunnerConfig)
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return os.CopyFS(dir, os.DirFS(source))
	}
	text, err := readText(source)
	if err != nil {
		return err
	}
	return write(filepath.Join(dir, name), text)
}

func readText(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return manifest.Text(saved)
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

func switchOn(prefix string, names ...string) (env []string) {
	for _, name := range names {
		env = append(env, prefix+name+"=1")
	}
	return env
}
