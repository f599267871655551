package images

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/git"
)

// inputs returns the files that a build is given. They are only those that its Dockerfile
// copies, or every commit would make a new image of a context that is the whole repository.
func (r Recipe) inputs() Files {
	patterns, sure := copied(string(r.Dockerfile))
	for name, object := range r.Context {
		if object.IsLink() && slices.ContainsFunc(patterns, func(pattern string) bool { return overlaps(pattern, name) }) {
			sure = false // it may lead to any other file
		}
	}
	files := maps.Clone(r.Context)
	maps.DeleteFunc(files, func(name string, object git.Object) bool {
		if name == ".dockerignore" || name == ".containerignore" {
			return !object.IsFile() // the engine would follow a link, on the host
		}
		return secretName.MatchString(path.Base(name)) || sure && !slices.ContainsFunc(patterns, func(pattern string) bool { return overlaps(pattern, name) })
	})
	return files
}

var (
	secretName   = regexp.MustCompile(`^(\.env(\.(local|development|production))?|\.netrc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519))$`)
	comment      = regexp.MustCompile(`(?m)^[ \t]*#.*\n?`)
	continuation = regexp.MustCompile(`\\[ \t\r]*\n\s*`)
	// otherWays finds what may read the context beside COPY and ADD, and a change of the escape character.
	otherWays = regexp.MustCompile(`(?i)--mount|#\s*escape\s*=`)
)

// copied returns the sources of a Dockerfile's COPY and ADD instructions. It is not sure of them if they are more than plain paths and globs.
func copied(dockerfile string) (patterns []string, sure bool) {
	sure = !otherWays.MatchString(dockerfile)
	for line := range strings.Lines(continuation.ReplaceAllString(comment.ReplaceAllString(dockerfile, ""), " ")) {
		words := strings.Fields(line)
		if len(words) > 0 && strings.EqualFold(words[0], "ONBUILD") {
			words = words[1:]
		}
		if len(words) < 2 || !strings.EqualFold(words[0], "COPY") && !strings.EqualFold(words[0], "ADD") || strings.Contains(line, " --from=") {
			continue
		}
		sure = sure && !strings.Contains(line, "[")
		for _, source := range words[1 : len(words)-1] {
			if !strings.HasPrefix(source, "--") {
				sure = sure && !strings.ContainsAny(source, `$"'\`) && !strings.Contains(source, "**")
				patterns = append(patterns, path.Clean("/" + source)[1:])
			}
		}
	}
	return patterns, sure
}

// overlaps reports whether a pattern matches a path, a folder above it, or something below it. The empty pattern is the whole context.
func overlaps(pattern, name string) bool {
	wanted, parts := strings.Split(pattern, "/"), strings.Split(name, "/")
	for i := range min(len(wanted), len(parts)) {
		if matches, _ := path.Match(wanted[i], parts[i]); !matches && pattern != "" {
			return false
		}
	}
	return true
}
