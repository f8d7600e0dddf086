# make run    convene on this repository, or on REPO=path; ARGS go to `dissonance convene`
# make test   the tests that need only Go and git
REPO ?= .
export CGO_ENABLED := 0

.PHONY: build run test test-real lint bench

build:
	go build -o bin/dissonance ./cmd/dissonance

run: build
	@.ci/bootstrap bin/dissonance "$(REPO)" $(ARGS)

test:
	go test ./...

# Needs DISSONANCE_TEST_OLLAMA, the address of an Ollama with the test models. One package at a time: models want every core.
test-real:
	@test -n "$$DISSONANCE_TEST_OLLAMA" || { echo "Set DISSONANCE_TEST_OLLAMA; see docs/development.md." >&2; exit 2; }
	go test -p 1 -count 1 -timeout 20m -run '^TestReal' -v ./...

lint:
	golangci-lint run ./...
	go vet ./...

bench:
	go test -p 1 -run '^$$' -bench . -benchtime 1x ./...
