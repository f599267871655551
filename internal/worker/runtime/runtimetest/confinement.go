package runtimetest

import (
	"fmt"
	"net/http/httptest"
	"syscall"

	"wbbot/internal/worker/runtime"
)

// confinement holds a runtime to what its traits say, either way.
func (s *suite) confinement() {
	private, traits := s.TempDir(), s.runtime.Traits()
	nearby := httptest.NewServer(greeter)
	defer nearby.Close()
	want := map[bool]string{true: "", false: "sees writes reaches"}[traits.Sandboxed]
	s.expect(shell(fmt.Sprintf(`[ -e %q ] && printf 'sees '; touch %s/file && printf 'writes '; wbbot get %s | grep -q hello && printf reaches; true`,
		private, s.box.Inside(runtime.Package), nearby.URL)), want)
	if err := s.runtime.Hides(private); err != nil {
		s.Error(err)
	}
	if err := s.runtime.Hides("/usr/share"); (err != nil) != (traits.Sandboxed && traits.Image == "") {
		s.Errorf("a path of the worker's own system gave %v", err)
	}
}

// privileges checks that a confined process is an ordinary user's, and cannot become more.
func (s *suite) privileges() {
	if !s.runtime.Traits().Sandboxed {
		return
	}
	uid, _ := runtime.Account()
	s.expect(shell(`echo $(id -u) $(id -un) $(grep -E '^(CapPrm|CapEff|NoNewPrivs|Seccomp):' /proc/self/status) $(wbbot namespace)
		for folder in / /etc /bin /tmp; do if touch $folder/file; then echo writes $folder; fi; done`),
		fmt.Sprintf("%d agent CapPrm: 0000000000000000 CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2 %v\nwrites /tmp", uid, syscall.EPERM))
}
