package main

import "github.com/spf13/cobra"

// apiCommands are the clients of the API, and its keys.
func apiCommands() []*cobra.Command { return nil }
