package e2e

import (
	"fmt"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/worker/checkout/checkouttest"
)

func TestCheckoutHasSubmodulesAndLFSFilesAndNoCredential(t *testing.T) {
	t.Parallel()
	hub := hubtest.New(t, hubtest.Options{})
	tips := map[string]string{}
	for _, name := range []string{"octocat/common", "octocat/secret", "stranger/open"} {
		repo := must(hub.CreateRepo(name, localhub.Files{"name": name + "\n"}))
		repo.SetPublic(name == "stranger/open")
		tips[name] = repo.Tip("main")
	}
	app := must(hub.CreateRepo("octocat/app", localhub.Files{"name": "app\n"}))
	origin := checkouttest.NewOrigin(t, "")
	origin.Pipe(must(app.UploadLFS("a picture\n")), fmt.Sprintf(`cat >picture.bin; echo '*.bin filter=lfs -text' >.gitattributes
		git config -f .lfsconfig lfs.url %[1]s/octocat/secret.git/info/lfs
		link common ../common.git %[2]s; link open git@127.0.0.1:stranger/open.git %[3]s
		link secret %[1]s/octocat/secret.git %[4]s; link far http://%[5]s/octocat/common.git %[2]s; save`,
		hub.URL(), tips["octocat/common"], tips["stranger/open"], tips["octocat/secret"], strings.Replace(testenv.Nowhere(t), "127.0.0.1", "localhost", 1)))
	must(app.ImportBranch("main", origin.Dir, "main"))

	server, key := mcpServe(t, append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=octocat", "WBBOT_SUBMODULES=octocat/app=*/com*")...)
	_, ended := mcpRunScript(mcpConnect(t, server, key), "look", app.FullName(), `
		touch picture.bin; git add -A; git status --short; cat picture.bin */name
		{ env; find /workspace /agent /borrowed /objects -type f -exec cat {} +; } | grep -aiE 'ghs_|x-access-token|eC1hY2Nlc3M|bearer|authorization|/worker/' || true`)
	ended.Has("status", "completed").Has("changes", nil).Has("warnings.#", 2).
		Has("final_response", strings.Join([]string{"a picture", "octocat/common", "stranger/open"}, "\n")).
		Says("its URL is not on 127.0.0.1").Says("octocat/secret is not public, and WBBOT_SUBMODULES does not have octocat/app=octocat/secret")
}
