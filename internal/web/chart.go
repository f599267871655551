package web

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"wbbot/internal/bot/budget"
	"wbbot/internal/bot/render"
)

// chartDays is how far back the chart and the Workbenches' figures go.
const chartDays = 30

func (s *Site) firstDay() time.Time { return s.Now().UTC().AddDate(0, 0, 1-chartDays) }

// chart is cost by day, in a box 100 high with a bar every 10.
type chart struct {
	Bars        []bar
	Total, Most budget.Usage
	First, Last string
}

type bar struct {
	X, Y, Height float64
	Label        string
}

func newChart(first time.Time, days budget.Days) chart {
	const dayLabel = "2 Jan"
	c := chart{First: first.Format(dayLabel), Last: first.AddDate(0, 0, chartDays-1).Format(dayLabel)}
	for _, date := range slices.Sorted(maps.Keys(days)) {
		day := days[date]
		if c.Total = c.Total.Plus(day); day.Spent > c.Most.Spent {
			c.Most = day
		}
	}
	for i := range chartDays {
		date := first.AddDate(0, 0, i)
		day, height := days[date.Format(time.DateOnly)], 1.5
		if c.Most.Spent > 0 {
			height = max(height, 100*day.Spent.USD()/c.Most.Spent.USD())
		}
		c.Bars = append(c.Bars, bar{float64(10 * i), 100 - height, height, fmt.Sprintf("%s: %s", date.Format(dayLabel), spent(day))})
	}
	return c
}

func spent(u budget.Usage) string { return render.Spent(u.Spent.USD(), u.Estimated) }
