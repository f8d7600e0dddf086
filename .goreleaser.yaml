# `goreleaser release --snapshot --clean` builds every archive into dist/, and publishes nothing.
version: 2
project_name: dissonance

before:
  hooks:
    - make completions

builds:
  - main: ./cmd/dissonance
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*
      - src: bin/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt
