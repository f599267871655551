package bwrap

import (
	"fmt"

	"wbbot/internal/worker/runtime"
)

// Limits bound a confined process. Passing one ends it, with all that it started.
// /tmp and /dev/shm each hold a quarter as much again as its memory.
type Limits = runtime.Limits

// prelude goes before a command. It has the kernel cap the number of processes, which can grow faster than we measure,
// and kill the run rather than the worker when memory runs out. Shells differ in ulimit's flag for processes.
func prelude(l Limits) []string {
	script := fmt.Sprintf(`{ ulimit -c 0; ulimit -u %[1]d || ulimit -p %[1]d; echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"`, 2*l.Tasks)
	return []string{"/bin/sh", "-c", script, "sh"}
}
