package smarthttp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/gitcli"
	"wbbot/internal/localhub/state"
)

// Register adds the routes of git's smart HTTP protocol.
func Register(r endpoint.Router) {
	r.Unlocked("GET /{owner}/{repo}/info/refs", advertiseRefs)
	r.Unlocked("POST /{owner}/{repo}/"+uploadPack, serveFetch)
	r.Unlocked("POST /{owner}/{repo}/"+receivePack, servePush)
	registerLFS(r)
}

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

// authorize returns the repository and the client's token, or no repository and the refusal.
func authorize(h *state.Hub, req *http.Request, service string) (*state.Repo, *state.Token, endpoint.Reply) {
	defer h.Lock()()
	repo := h.FindRepo(req.PathValue("owner"), strings.TrimSuffix(req.PathValue("repo"), ".git"))
	user, secret, identified := req.BasicAuth()
	var t *state.Token
	if user == "x-access-token" {
		t = h.ValidToken(secret)
	}
	needed := apps.Read
	if service == receivePack {
		needed = apps.Write
	}
	allowed := t.Sees(repo) && t.May(repo, apps.Contents, needed)
	switch {
	case t == nil && (identified || !allowed):
		challenge := endpoint.Text(http.StatusUnauthorized, "Invalid username or token.")
		challenge.Header.Set("WWW-Authenticate", `Basic realm="GitHub"`)
		return nil, nil, challenge
	case !t.Sees(repo):
		return nil, nil, endpoint.Text(http.StatusNotFound, "Repository not found.")
	case !allowed:
		return nil, nil, endpoint.Text(http.StatusForbidden, fmt.Sprintf("Permission to %s.git denied to %s.", repo.FullName(), apps.BotLogin))
	}
	return repo, t, endpoint.Reply{}
}

func serviceCommand(r *state.Repo, req *http.Request, service string, options ...string) *exec.Cmd {
	args := []string{
		"-c", "uploadpack.allowFilter=true",
		"-c", "uploadpack.allowReachableSHA1InWant=true",
		"-c", "receive.hideRefs=refs/pull",
		"-c", "receive.fsckObjects=true",
		"-c", "receive.autoGC=false",
		strings.TrimPrefix(service, "git-"), "--stateless-rpc",
	}
	cmd := r.Git().Command(append(append(args, options...), ".")...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+req.Header.Get("Git-Protocol"))
	return cmd
}

func advertiseRefs(h *state.Hub, req *http.Request) endpoint.Reply {
	service := req.URL.Query().Get("service")
	if service != uploadPack && service != receivePack {
		return endpoint.Text(http.StatusForbidden, "Only the smart protocol is served.")
	}
	repo, _, refusal := authorize(h, req, service)
	if repo == nil {
		return refusal
	}
	refs, err := gitcli.Output(serviceCommand(repo, req, service, "--advertise-refs"))
	if err != nil {
		return endpoint.ServerError(err)
	}
	body := packet("# service="+service+"\n") + flushPacket + refs
	return endpoint.Raw(http.StatusOK, "application/x-"+service+"-advertisement", []byte(body))
}

func serveFetch(h *state.Hub, req *http.Request) endpoint.Reply {
	repo, _, refusal := authorize(h, req, uploadPack)
	if repo == nil {
		return refusal
	}
	body, err := readGitBody(req)
	if err != nil {
		return endpoint.Text(http.StatusBadRequest, err.Error())
	}
	result := resultReply(uploadPack, "")
	result.Stream = func(w io.Writer) {
		cmd := serviceCommand(repo, req, uploadPack)
		cmd.Stdin, cmd.Stdout = bytes.NewReader(body), w
		_ = cmd.Run() // the client learns of a failure from the stream
	}
	return result
}

func resultReply(service, body string) endpoint.Reply {
	return endpoint.Raw(http.StatusOK, "application/x-"+service+"-result", []byte(body))
}

func readGitBody(req *http.Request) ([]byte, error) {
	if req.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(req.Body)
	}
	inflated, err := gzip.NewReader(req.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(inflated)
}

const flushPacket = "0000"

func packet(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }

// splitRequest cuts a push at the first flush packet, which separates its commands from its pack.
func splitRequest(request []byte) (lines []string, rest []byte) {
	reader := bytes.NewReader(request)
	for s := pktline.NewScanner(reader); s.Scan() && len(s.Bytes()) > 0; {
		lines = append(lines, string(s.Bytes()))
	}
	return lines, request[len(request)-reader.Len():]
}
