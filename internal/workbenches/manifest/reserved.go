package manifest

import "regexp"

// wasAlwaysReserved matches the variables that no stored version can have declared.
var wasAlwaysReserved = regexp.MustCompile(`^(PATH|HOME|GH_TOKEN|(WORKBENCH|GIT)_.*)$`).MatchString

// reservedUpstream matches the further variables that the Workbench engine of the hosted platform refuses.
var reservedUpstream = regexp.MustCompile(`^(` +
	`USER|LOGNAME|SHELL|PWD|TMPDIR|TMP|TEMP|(XDG|LD|DYLD)_.*|` + // the system's
	`SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GNUPGHOME|NETRC|GITHUB_TOKEN|(GH|GITHUB)_ENTERPRISE_TOKEN|GH_CONFIG_DIR|` + // credentials
	`CLAUDE_(SECURESTORAGE_)?CONFIG_DIR|OPENCODE_(CONFIG|CONFIG_DIR|DB)|PI_CODING_AGENT_DIR|CODEX_HOME|` + // agents' settings
	`BUN_INSTALL_CACHE_DIR|PIP_CACHE_DIR|GOCACHE|GOMODCACHE|CARGO_HOME|` + // caches
	`(DOCKER|BUILDKIT|BUILDX|COMPOSE)_.*)$`).MatchString

func isReserved(variable string) bool {
	return wasAlwaysReserved(variable) || reservedUpstream(variable)
}
