package gitops_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
)

func sourcePath(n int) string { return fmt.Sprintf("src/%d/%d/file%d.go", n/400, n/20%20, n) }

func source(n int) string { return numbered(n*200, n*200+199) }

// largeRepo has count files of 200 lines on main, twenty to a folder.
func largeRepo(b *testing.B, count int) (f *fixture, main string) {
	f = newFixture(b, hubtest.Options{})
	sources := localhub.Files{}
	for n := range count {
		sources[sourcePath(n)] = source(n)
	}
	main, err := f.repo.Commit("main", "Add the sources", sources)
	check(b, err)
	f.git("", "repack", "-adq")
	return f, main
}

// change is the patch that rewrites every step-th line of some files.
func (f *fixture) change(step int, numbers ...int) string {
	from, to := files{}, files{}
	for _, n := range numbers {
		lines := strings.SplitAfter(source(n), "\n")
		for i := step / 2; i < 200; i += step {
			lines[i] = "changed " + lines[i]
		}
		from[sourcePath(n)], to[sourcePath(n)] = source(n), strings.Join(lines, "")
	}
	return f.patch(from, to, "--no-renames")
}

// benchmarkGitops commits a patch that was made on base.
func (f *fixture) benchmarkGitops(b *testing.B, base, parent, patch string) {
	b.ReportAllocs()
	for b.Loop() {
		f.refs++
		d, err := draft(parent, patch)
		check(b, err)
		d.Patches[0], d.Message = d.Patches[0].MadeOn(base), fmt.Sprint("Change ", f.refs)
		c, err := f.remote.Commit(b.Context(), d)
		check(b, err)
		check(b, f.remote.Push(b.Context(), c, fmt.Sprint("refs/wbbot/", f.refs), ""))
	}
}

// benchmarkGit times a clone with the given options, and then steps in it that end with the commit to push.
func (f *fixture) benchmarkGit(b *testing.B, options []string, steps func(git func(stdin string, args ...string) string) string) {
	address, err := url.Parse(f.repo.CloneURL())
	check(b, err)
	address.User = url.UserPassword("x-access-token", f.repo.Token())
	dir := filepath.Join(b.TempDir(), "clone")
	git := func(stdin string, args ...string) string {
		out, err := runGit(dir, stdin, nil, append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"}, args...)...)
		check(b, err)
		return strings.TrimSpace(out)
	}
	for b.Loop() {
		f.refs++
		check(b, os.Mkdir(dir, 0o700))
		git("", append([]string{"clone", "-q", "--depth=1", address.String(), "."}, options...)...)
		git("", "push", "-q", "--no-thin", "origin", fmt.Sprintf("%s:refs/wbbot/%d", steps(git), f.refs))
		b.StopTimer()
		check(b, os.RemoveAll(dir))
		b.StartTimer()
	}
}

func BenchmarkThreeFiles(b *testing.B) {
	for _, count := range []int{15_000, 150_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			f, main := largeRepo(b, count)
			touched := []int{7, count / 2, count - 7}
			patch := f.change(100, touched...)
			b.Run("gitops", func(b *testing.B) { f.benchmarkGitops(b, main, main, patch) })
			b.Run("blobless-git", func(b *testing.B) {
				f.benchmarkGit(b, []string{"--bare", "--filter=blob:none"}, func(git func(string, ...string) string) string {
					git("", "read-tree", "HEAD")
					blobs := git("", "rev-parse", ":"+sourcePath(touched[0]), ":"+sourcePath(touched[1]), ":"+sourcePath(touched[2]))
					git(blobs+"\n", "-c", "fetch.negotiationAlgorithm=noop", "fetch", "-q", "--no-tags", "--filter=blob:none", "--stdin", "origin")
					git(patch, "apply", "--cached")
					return git("", "commit-tree", "-p", "HEAD", "-m", "Change", git("", "write-tree", "--missing-ok"))
				})
			})
			b.Run("shallow-clone", func(b *testing.B) {
				f.benchmarkGit(b, nil, func(git func(string, ...string) string) string {
					git(patch, "apply", "--index")
					git("", "commit", "-qm", "Change")
					return "HEAD"
				})
			})
			moved, err := f.repo.Commit("main", "Move on", localhub.Files{sourcePath(7): "first\n" + source(7)})
			check(b, err)
			b.Run("moved-head", func(b *testing.B) { f.benchmarkGitops(b, main, moved, patch) })
		})
	}
}

func BenchmarkLargePatch(b *testing.B) {
	f, main := largeRepo(b, 15_000)
	for _, count := range []int{300, 3000} {
		var touched []int
		for n := range count {
			touched = append(touched, n*15_000/count)
		}
		patch := f.change(8, touched...)
		b.Run(fmt.Sprintf("%d-files", count), func(b *testing.B) {
			b.SetBytes(int64(len(patch)))
			f.benchmarkGitops(b, main, main, patch)
		})
	}
}

func BenchmarkOneLargeFile(b *testing.B) {
	f := newFixture(b, hubtest.Options{})
	for _, lines := range []int{60_000, 600_000} {
		old := numbered(1, lines)
		patch := f.patch(files{"a": old}, files{"a": strings.ReplaceAll(old, "0\n", "0 changed\n")})
		parent := f.commit(files{"a": old})
		b.Run(fmt.Sprintf("%d-hunks", lines/10), func(b *testing.B) {
			b.SetBytes(int64(len(patch)))
			f.benchmarkGitops(b, parent, parent, patch)
		})
	}
}
