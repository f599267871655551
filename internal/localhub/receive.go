package localhub

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (h *Hub) servePush(req *http.Request) reply {
	repo, t, refusal := h.admitGit(req, receivePack)
	if repo == nil {
		return refusal
	}
	body, err := readGitBody(req)
	if err != nil {
		return textReply(http.StatusBadRequest, err.Error())
	}
	defer h.lock()()
	push := parsePush(body)
	veto, err := repo.judgePush(push, t)
	if err != nil {
		return serverError(err)
	}
	if veto != nil {
		return resultReply(receivePack, push.decline(veto))
	}
	cmd := repo.serviceCommand(req, receivePack)
	cmd.Stdin = bytes.NewReader(body)
	report, err := output(cmd)
	if err == nil {
		err = repo.announcePushes(BotLogin)
	}
	if err != nil {
		return serverError(err)
	}
	return resultReply(receivePack, report)
}

type pushRequest struct {
	updates  []refUpdate
	sideband bool
	pack     []byte
}

func parsePush(body []byte) pushRequest {
	lines, pack := splitRequest(body)
	push := pushRequest{pack: pack}
	for _, line := range lines {
		command, capabilities, _ := strings.Cut(line, "\x00")
		push.sideband = push.sideband || strings.Contains(capabilities, "side-band-64k")
		if f := strings.SplitN(strings.TrimSuffix(command, "\n"), " ", 3); len(f) == 3 && isSHA(f[1]) {
			push.updates = append(push.updates, refUpdate{f[0], f[1], f[2]})
		}
	}
	return push
}

// judgePush unpacks to a folder of its own, so that a refused push leaves nothing behind.
func (r *Repo) judgePush(push pushRequest, t *token) (*veto, error) {
	var env []string
	if slices.ContainsFunc(push.updates, func(u refUpdate) bool { return r.inspects(u, t) }) {
		quarantine, err := os.MkdirTemp(r.Dir(), "incoming-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(quarantine)
		env = []string{"GIT_OBJECT_DIRECTORY=" + filepath.Base(quarantine), "GIT_ALTERNATE_OBJECT_DIRECTORIES=objects"}
		if _, err := r.gitWith(string(push.pack), env, "index-pack", "--stdin", "--fix-thin"); err != nil {
			return nil, err
		}
	}
	for _, u := range push.updates {
		if veto, err := r.judge(u, t, env); veto != nil || err != nil {
			return veto, err
		}
	}
	return nil, nil
}

// decline is the report that refuses the whole push.
func (push pushRequest) decline(v *veto) string {
	lines := []string{packet("unpack ok\n")}
	for _, u := range push.updates {
		lines = append(lines, packet("ng "+u.ref+" "+v.status+"\n"))
	}
	statuses := strings.Join(lines, "") + flushPacket
	if !push.sideband {
		return statuses
	}
	var messages string
	if v.headline != "" {
		messages = packet("\x02error: " + v.headline + "\n\n- " + v.cause + "\n\n")
	}
	return messages + packet("\x01"+statuses) + flushPacket
}
