# make run    convene on this repository, or on REPO=path; ARGS go to `dissonance convene`
# make test   the tests that need only Go and git
REPO ?= .
# The last release, whose Go names are kept.
RELEASED := 9198684bddfd1f05692148c79db3da64f66c74fc
export CGO_ENABLED := 0

.PHONY: build run test test-race test-real lint apidiff bench completions

build:
	go build -o bin/dissonance ./cmd/dissonance

run: build
	@.ci/bootstrap bin/dissonance "$(REPO)" $(ARGS)

# Test binaries link faster without debugging information.
test:
	go test -ldflags=-w ./...

# Needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -race -timeout 30m ./...

# Needs DISSONANCE_TEST_OLLAMA, the address of an Ollama with the test models. One package at a time: models want every core.
test-real:
	@test -n "$$DISSONANCE_TEST_OLLAMA" || { echo "Set DISSONANCE_TEST_OLLAMA; see docs/development.md." >&2; exit 2; }
	go test -p 1 -count 1 -timeout 20m -run '^TestReal' -v ./...

lint:
	golangci-lint run ./...
	go vet ./...

apidiff:
	.ci/apidiff $(RELEASED)

bench:
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 2h ./...

completions: build
	mkdir -p bin/completions
	for shell in bash zsh fish powershell; do bin/dissonance completion $$shell > bin/completions/dissonance.$$shell || exit; done
