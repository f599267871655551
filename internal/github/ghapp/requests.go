package ghapp

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

const (
	pageSize  = 100
	everyPage = 10_000
)

// call sends a request, whose body may be nil, and reads the reply into a type of ours.
func call[Reply any](ctx context.Context, client *github.Client, method, path string, body any) (reply Reply, response *github.Response, err error) {
	request, err := client.NewRequest(method, path, body)
	if err != nil {
		return reply, nil, err
	}
	response, err = client.Do(ctx, request, &reply)
	return reply, response, err
}

func get[Reply any](ctx context.Context, client *github.Client, path string) (Reply, error) {
	reply, _, err := call[Reply](ctx, client, http.MethodGet, path, nil)
	return reply, err
}

// pages collects a list, up to a number of pages.
func pages[Item any](most int, fetch func(github.ListOptions) ([]Item, *github.Response, error)) ([]Item, error) {
	var all []Item
	options := github.ListOptions{PerPage: pageSize}
	for range most {
		items, response, err := fetch(options)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if options.Page = response.NextPage; options.Page == 0 {
			break
		}
	}
	return all, nil
}

// list is [pages] for a reply that is read into a type of ours. items takes the list out of a page.
func list[Page, Item any](ctx context.Context, client *github.Client, path string, most int, items func(Page) []Item) ([]Item, error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return pages(most, func(o github.ListOptions) ([]Item, *github.Response, error) {
		address := fmt.Sprintf("%s%sper_page=%d&page=%d", path, separator, o.PerPage, max(o.Page, 1))
		page, response, err := call[Page](ctx, client, http.MethodGet, address, nil)
		return items(page), response, err
	})
}

// plainList is the items of a page that is nothing but the list.
func plainList[Item any](page []Item) []Item { return page }
