package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkMCPCall times a tool and its API route in turns, on the real binary, with the same plain HTTP client.
func BenchmarkMCPCall(b *testing.B) {
	server, key := mcpServe(b)
	client := mcpConnect(b, server, key)
	client.Call("create_project", `{"name": "API"}`)
	client.Call("push", `{"name": "idle", "manifest": %s, "instructions": "true"}`, mcpScriptManifest)
	for range 25 {
		id := client.Call("run", `{"workbench": "local/idle", "task": "Do nothing.", "project": "api"}`).At("run_id")
		client.Call("wait", `{"run_id": %s}`, id)
	}
	for _, tool := range []string{"projects", "runs"} {
		b.Run(tool, func(b *testing.B) {
			timed := func(method, path, body string) time.Duration {
				start := time.Now()
				if reply := mcpRequest(b, method, server.URL+path, key, body); !strings.Contains(reply, `"slug":"api"`) {
					b.Fatal(reply)
				}
				return time.Since(start)
			}
			var direct, throughMCP []time.Duration
			for b.Loop() {
				direct = append(direct, timed(http.MethodGet, "/v1/"+tool, ""))
				throughMCP = append(throughMCP, timed(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+tool+`"}}`))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(mcpMedianMS(direct), "api-ms")
			b.ReportMetric(mcpMedianMS(throughMCP), "mcp-ms")
			b.ReportMetric(mcpMedianMS(throughMCP)-mcpMedianMS(direct), "added-ms")
		})
	}
}

func mcpMedianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
