package repos

import (
	"cmp"
	"fmt"
	"testing"
)

func TestRepositoryAt(t *testing.T) {
	const elsewhere, noName = "its URL is not on github.example", "its URL does not end in owner/name"
	for address, want := range map[string]string{
		"../lib.git":                                  "acme/lib",
		"../../other/lib/":                            "other/lib",
		"https://github.example/other/lib":            "other/lib",
		"https://me:hunter2@GitHub.example/a/.b.git/": "a/.b",
		"git@github.example:other/lib.git":            "other/lib",
		"ssh://git@ssh.github.example:443/other/lib":  "other/lib",
		"git://github.example/other/lib.git":          "other/lib",
		"https://github.example.test/other/lib":       elsewhere,
		"https://github.example@else.test/other/lib":  elsewhere,
		"git@else.test:other/lib.git":                 elsewhere,
		"/srv/other/lib":                              elsewhere,
		"ext::sh -c true":                             elsewhere,
		"./lib":                                       noName,
		"../../../else.test/lib":                      noName,
		"https://github.example/other/..":             noName,
		"https://github.example/other/lib?a=b":        noName,
		"https://github.example/api/v3/user":          noName,
	} {
		if name, err := repositoryAt(address, "acme/app", "https://github.example"); cmp.Or(name, fmt.Sprint(err)) != want {
			t.Errorf("%s: got %q, %v, want %s", address, name, err, want)
		}
	}
}
