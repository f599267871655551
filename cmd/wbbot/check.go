package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"wbbot/internal/cli/report"
)

func checkCommand() *cobra.Command {
	var asJSON bool
	var o report.ConfigOptions
	from := moment{time.Now()}
	cmd := &cobra.Command{
		Use:   "check [FILE|DIR]",
		Short: "Validate a repository's config or a Workbench, and list each schedule's next five firings",
		Long: "Validates a config, and lists each schedule's next five firings. DIR, by default the current folder, is a Workbench's\n" +
			"folder, or a repository's with its .github/wbbot.yml and its .workbenches.\n\n" +
			"FILE may also be an organization's wbbot-org.yml. With --org, it is merged over that file.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.File, o.From = append(args, "")[0], from.Time
			checked, err := report.CheckConfig(o)
			if err != nil {
				return err
			}
			if asJSON {
				return checked.WriteJSON(cmd.OutOrStdout())
			}
			return checked.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&o.Show, "show", false, "list each value, and where it comes from")
	cmd.Flags().StringVar(&o.Org, "org", "", "merge the config over the organization's `FILE`, or that in a clone of OWNER/.github, and show the result")
	cmd.Flags().StringVar(&o.Repo, "repo", "", "the repository's `NAME`, for that file's schedules (default: its folder's)")
	cmd.Flags().Var(&from, "from", "list the firings after this time (default: now)")
	return cmd
}

// moment is a flag that takes a date, in UTC, or a time.
type moment struct{ time.Time }

func (*moment) Type() string   { return "time" }
func (*moment) String() string { return "" }

func (m *moment) Set(text string) (err error) {
	if m.Time, err = time.Parse(time.DateOnly, text); err != nil {
		m.Time, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return errors.New("write it as 2027-01-31 or 2027-01-31T09:00:00Z")
	}
	return nil
}
