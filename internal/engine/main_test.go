package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"wbbot/internal/cli/codereview"
	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/store"
	"wbbot/internal/worker/inside"
	"wbbot/internal/worker/lfs"
	"wbbot/internal/worker/supervisor"
	"wbbot/internal/workerapi"
)

// TestMain lets the test binary stand in for wbbot inside runs.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "wbbot" {
		syscall.Exit(wbbot(context.Background(), os.Args[1], os.Args[2:])) // under -race, os.Exit would first sleep for a second
	}
	os.Exit(m.Run())
}

// serve prints its address and key, and serves one repository until stdin closes.
func serve(ctx context.Context, database, dir, runtime, name, source, environment string) {
	var configured workerapi.Environment
	if err := json.Unmarshal([]byte(environment), &configured); err != nil {
		panic(err)
	}
	o := options(dir)
	allLarge(o)
	o.DB, o.onHost, o.Options.Logger = must(store.Open(ctx, database)), runtime == "host", slog.Default()
	o.Repositories = &repositories{sources: map[string]gitproxy.Source{name: {URL: source}}, environments: map[string]workerapi.Environment{name: configured}}
	e, url, _ := o.serve(ctx)
	fmt.Println(url, e.ServerKey())
	must(io.ReadAll(os.Stdin))
}

func wbbot(ctx context.Context, command string, args []string) int {
	var err error
	switch command {
	case "code-review":
		return codereview.Main(ctx, args, os.Stdin, os.Stdout, os.Stderr)
	case "serve":
		serve(ctx, args[0], args[1], args[2], args[3], args[4], args[5])
	case "relay":
		return must(inside.Relay(ctx, args))
	case supervisor.Name:
		err = supervisor.Serve(args)
	case lfs.FilterCommand:
		err = lfs.Filter(args, os.Stdin, os.Stdout)
	case "ask":
		var answer string
		answer, err = inside.Ask(ctx, args[0], args[1:])
		fmt.Println(answer)
	case "permit":
		var allowed bool
		if allowed, err = inside.Permit(ctx, args[0], args[1]); err == nil && !allowed {
			return 1
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	return 0
}
