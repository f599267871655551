# A .github/wbbot.yml that uses every key. All of them are optional.
inherit: true
who: write
workbenches: [acme/*, example-org/*]
deliver: branch
model: anthropic/claude-sonnet-5-5
effort: high
protected_paths: [".github/**", ".workbenches/**", "**/CODEOWNERS", "deploy/**"]
commits: {sign_off: true}
park_after: 15m

environment:
  image: example.com/team/dev:3 # or {build: .devcontainer/Dockerfile, context: .}
  vars: {GOFLAGS: -mod=readonly, CGO_ENABLED: 0}
  secrets: [NPM_TOKEN]
  setup:
    - go mod download
    - go build ./...
  key_files: [go.mod, go.sum]
  start: ./scripts/start-database

verify: [go vet ./..., go test ./...]

limits:
  run_usd: 5
  day_usd: 50
  max_minutes: 60
  thread_runs_per_hour: 10

aliases:
  lint:
    workbench: acme/code-review
    task: Check the formatting.
    deliver: none
  quick:
    workbench: fix
    model: anthropic/claude-haiku-4-5
    effort: low

permissions:
  allow:
    - {action: network, resource: "*.example.com"}
    - {action: bash, resource: "go test *"}
  deny:
    - {action: network, resource: paste.example.com}

mentions: true
own_pulls: {reviews: true, ci_rounds: 2}
review: {skip_paths: ["vendor/**"]}

triggers:
  - events: [pull_request.opened, pull_request.synchronize]
    paths: ["**/*.go"]
    run: lint
  - events: [issues.labeled]
    label: agent
    run: fix
    task: Fix this, with a test.
  - events: [check.failed]
    checks: ["test*"]
    run: fix
  - events: [pull_request.opened]
    from: ["dependabot[bot]"]
    run: review

schedules:
  - name: weekly-deps
    cron: "0 9 * * MON"
    timezone: Europe/Paris
    run: acme/fix
    task: Bring the dependencies up to date, and mend what that breaks.
    notify: [octocat]
