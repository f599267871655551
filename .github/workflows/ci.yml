name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # Debian, as Ubuntu has Chromium only as a snap. The sandbox's tests need namespaces.
    container:
      image: golang:1.26-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a test replays this repository's history
          persist-credentials: false
      - run: git config --system --add safe.directory "$PWD"
      - run: .ci/run
