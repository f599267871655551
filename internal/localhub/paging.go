package localhub

import (
	"fmt"
	"strconv"
	"strings"
)

// paged answers with the requested page of items, each shown by view.
func paged[T, V any](c *call, items []T, view func(T) V) reply {
	views, links := page(c, items, view)
	return ok(views).linking(links)
}

func page[T, V any](c *call, items []T, view func(T) V) (views []V, links []string) {
	size := c.pageSize()
	last := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(c.query("page"))
	number = min(max(number, 1), last+1)

	link := func(rel string, to int) { links = append(links, c.link(rel, "page", strconv.Itoa(to))) }
	if number > 1 {
		link("first", 1)
		link("prev", number-1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	views = []V{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		views = append(views, view(item))
	}
	return views, links
}

func (c *call) pageSize() int {
	if size, _ := strconv.Atoi(c.query("per_page")); size > 0 {
		return min(size, 100)
	}
	return 30
}

// link leads to the same request with one parameter changed.
func (c *call) link(rel, parameter, value string) string {
	query := c.URL.Query()
	query.Set(parameter, value)
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.hub.url, c.URL.EscapedPath(), query.Encode(), rel)
}

func (r reply) linking(links []string) reply {
	if len(links) > 0 {
		r.header.Set("Link", strings.Join(links, ", "))
	}
	return r
}
