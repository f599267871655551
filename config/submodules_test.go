package config_test

import (
	"strings"
	"testing"

	"wbbot/config"
)

func TestSubmodules(t *testing.T) {
	s, err := config.Load([]string{"WBBOT_SUBMODULES= Acme/* = acme/shared , acme/app=partner/lib-*,"})
	if err != nil {
		t.Fatal(err)
	}
	for pair, want := range map[[2]string]bool{
		{"acme/site", "ACME/Shared"}: true, {"acme/app", "partner/lib-c"}: true,
		{"acme/site", "partner/lib-c"}: false, {"acme/shared", "acme/app"}: false, {"other/app", "acme/shared"}: false,
	} {
		if got := s.Engine.Submodules.Allows(pair[0], pair[1]); got != want {
			t.Errorf("%v: got %v", pair, got)
		}
	}
	for _, wrong := range []string{"acme/app", "acme=acme/lib", "acme/app=", "a/b=c/d=e/f", "a/[b=c/d"} {
		if _, err := config.Load([]string{"WBBOT_SUBMODULES=" + wrong}); err == nil || !strings.Contains(err.Error(), "WBBOT_SUBMODULES: \""+wrong+"\" must be") {
			t.Errorf("%s: got %v", wrong, err)
		}
	}
}
