version: 2
project_name: wbbot

builds:
  - main: ./cmd/wbbot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{.Version}}"]

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs/*, packaging/*, config/example.yml, config/wbbot.schema.json]

checksum:
  name_template: checksums.txt
