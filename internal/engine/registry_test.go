package engine_test

import (
	"fmt"
	"strings"
	"testing"

	wb "wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

func TestVersionsAreImmutable(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s, ctx := w.start(func(o *setup) { o.Org = "acme" }), w.Context()
		pkg := scriptPackage("1.9.0", `"$WORKBENCH_PACKAGE_DIR/bin/greet"`, "description: Says hello before a review.")
		pkg.Files = append(pkg.Files, manifest.Entry{Path: "bin/greet", Content: []byte("echo old"), Executable: true})
		old := must(s.Push(ctx, "greeter", pkg))
		equal(w, old.Version.Digest, pkg.Digest())
		equal(w, must(s.Push(ctx, "greeter", pkg)), old)
		must(s.Push(ctx, "greeter", scriptPackage("1.10.0", "echo new", "description: Says hello before a review.")))

		for _, c := range []struct {
			slug  string
			pkg   manifest.Package
			cause string
		}{
			{"greeter", scriptPackage("1.10.0", "echo changed"), "409: the Workbench cannot be stored: versions never change"},
			{"greeter", scriptPackage("1.9.5", "true"), "higher than 1.10.0"},
			{"code-review", scriptPackage("9.0.0", "true"), "is bundled"},
			{"Greeter", scriptPackage("2.0.0", "true"), "400: the Workbench is not valid: slug"},
			{"greeter", scriptPackage("2.0.0", "true", "tols: [git]"), `line 7: unknown key "tols"; the nearest is "tools"`},
		} {
			_, err := s.Push(ctx, c.slug, c.pkg)
			contains(w, fmt.Sprint(err), c.cause)
		}

		equal(w, must(s.Resolve(ctx, "acme", "greeter", "")).Version.Version, "1.10.0")
		equal(w, must(s.Package(ctx, must(s.Resolve(ctx, "acme", "greeter", "1.9.0")).Version)), pkg)
		_, err := s.Resolve(ctx, "acme", "greeter", "3.0.0")
		equal(w, wb.IsNotFound(err), true)
		for selector, want := range map[wb.Selector]string{{Name: "acme/greeter"}: "new\n", {VersionID: old.Version.ID}: "old\n"} {
			equal(w, s.launch(wb.RunRequest{Workbench: selector, Task: "t", IdempotencyKey: want}).ends(wb.StatusCompleted).Text, want)
		}

		for query, want := range map[string]string{"HELLO says": "acme/greeter@1.10.0", "100%": "", "gofmt": "acme/code-review@1.0.0"} {
			var found []string
			for _, listing := range must(s.Search(ctx, query)) {
				found = append(found, listing.Reference()+"@"+listing.LatestVersion.Version)
				equal(w, listing.IsSandboxed(), true)
			}
			equal(w, strings.Join(found, " "), want)
		}
		byRelevance := must(s.Search(ctx, "review"))
		equal(w, byRelevance[len(byRelevance)-1].Slug, "greeter")
	})
}

func TestRunThatCannotWorkIsRefusedWithTheFix(t *testing.T) {
	s := newServer(t)
	const local = "runner: script\nruntimes: {local: {}}\n"
	for i, c := range [][2]string{
		{"runner: script\nruntimes: {docker: {image: debian}}", "there is no container engine"},
		{"runner: pi\nmodel: {id: lab/model}\nruntimes: {local: {}}", "no pi runner"},
		{local + "env: {ABSENT: {}}", "set WBBOT_SECRET_ABSENT"},
		{local + "tools: [no-such-program]", "no-such-program"},
		{local + "workspaces: {docs: {}}", "workspace docs"},
		{local + "requirements: {os: [windows]}", "needs windows"},
		{local + "requirements: {cpu: 9999}", "9999 CPUs"},
		{local + "requirements: {memory_gb: 99999}", "99999 GB"},
		{local + "requirements: {gpu: true}", "GPU"},
	} {
		pkg := scriptPackage("", "true")
		pkg.Files[0].Content = fmt.Appendf(nil, "spec: 1\nname: x\nversion: 1.0.%d\ninstructions: run.sh\n%s\n", i, c[0])
		must(s.Push(t.Context(), "needy", pkg))
		_, err := s.CreateRun(t.Context(), wb.RunRequest{Workbench: wb.Selector{Name: "local/needy"}, Task: "t", IdempotencyKey: "k"})
		equal(t, codeOf(err), wb.CodeCannotRun)
		contains(t, fmt.Sprint(err), c[1])
	}
}
