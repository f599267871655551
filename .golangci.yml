version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    # Who may import what; docs/architecture.md has the same as a table. Tests may import anything.
    depguard:
      rules:
        worker:
          files: ["**/internal/worker/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [wbbot/internal/worker/, wbbot/internal/workerapi, wbbot/internal/workbenches]
          deny:
            - {pkg: wbbot, desc: "a worker has only its key; ask the engine through workerapi"}
        workerapi:
          files: ["**/internal/workerapi/**", "!$test"]
          list-mode: lax
          allow: [wbbot/internal/workbenches]
          deny:
            - {pkg: wbbot, desc: "both sides import workerapi, so it imports neither"}
        engine:
          files: ["**/internal/engine/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - wbbot/config
            - wbbot/internal/engine/
            - wbbot/internal/github/
            - wbbot/internal/gitops
            - wbbot/internal/store
            - wbbot/internal/text/
            - wbbot/internal/workbenches
            - wbbot/internal/workerapi
          deny:
            - {pkg: wbbot, desc: "the engine imports nothing of the worker or the bot"}
        github:
          files: ["**/internal/github/**", "**/internal/gitops/**", "!$test"]
          list-mode: lax
          allow: [wbbot/config, wbbot/internal/github/, wbbot/internal/gitops, wbbot/internal/store, wbbot/internal/workbenches/manifest]
          deny:
            - {pkg: wbbot, desc: "the bot and the engine both use github, so it imports neither"}
        foundations:
          files: ["**/internal/store/**", "**/internal/text/**", "**/internal/workbenches/**", "**/config/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [wbbot/config/, wbbot/internal/store$, wbbot/internal/store/blobs, wbbot/internal/text/, wbbot/internal/workbenches]
          deny:
            - {pkg: wbbot, desc: "everything builds on these, so they import none of it"}
        only-cmd-assembles:
          files: ["$all", "!**/cmd/wbbot/**", "!**/internal/engine/**", "!**/internal/worker/**", "!**/internal/workerapi/**", "!$test"]
          deny:
            - {pkg: wbbot/internal/engine, desc: "only cmd/wbbot imports the engine; go through the workbenches client"}
            - {pkg: wbbot/internal/worker, desc: "only cmd/wbbot imports the worker"}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [bodyclose] # it cannot follow a response through must()

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
