package main

import (
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"wbbot/config"
	"wbbot/internal/cli/console"
	"wbbot/internal/mcp"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the MCP tools on stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: withSettings(func(cmd *cobra.Command, _ []string, s config.Settings) error {
			address, key, err := console.Target(s)
			if err != nil {
				return err
			}
			tools, err := mcp.New(mcp.Options{API: address, Hosted: address == s.Hosted.URL, MaxWait: s.MCPMaxWait, Version: version()})
			if err != nil {
				return err
			}
			if err := tools.ServeStdio(cmd.Context(), key, os.Stdin, os.Stdout); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		}),
	}
}

// mountMCP serves the tools at /mcp, on the platform whose API is at address.
func mountMCP(routes *http.ServeMux, s config.Settings, address string) error {
	o := mcp.Options{API: address, Hosted: s.IsHosted(), PublicURL: s.PublicURL, MaxWait: s.MCPMaxWait, Version: version()}
	if !s.IsHosted() {
		o.PublicAPI = s.PublicURL
	}
	tools, err := mcp.New(o)
	if err != nil {
		return err
	}
	handler, err := tools.Handler()
	if err == nil {
		routes.Handle("/mcp", handler)
	}
	return err
}
