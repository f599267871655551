package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"wbbot/internal/budget"
	"wbbot/internal/render"
)

// WriteCost prints totals as a table, with their sum.
func WriteCost(w io.Writer, by budget.Grouping, totals []budget.Total) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(t budget.Total) {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", cmp.Or(t.Name, "(none)"), t.Runs, humanize.Comma(t.Tokens), render.USD(t.Spent.USD()))
	}
	fmt.Fprintf(table, "%s\tRUNS\tTOKENS\tCOST\n", strings.ToUpper(string(by)))
	sum := budget.Total{Name: "total"}
	for _, total := range totals {
		row(total)
		sum.Runs, sum.Tokens, sum.Spent = sum.Runs+total.Runs, sum.Tokens+total.Tokens, sum.Spent+total.Spent
	}
	row(sum)
	return table.Flush()
}
