package tasks

import (
	"fmt"
	"testing"

	"dissonance/telemetry/internal/check/shell"
)

func sample() map[string]string {
	return map[string]string{
		"Makefile": "GO ?= go\r\nPKGS := ./...\r\n.PHONY: check\r\ncheck: vet test go.mod ## all\r\nvet:\r\n\t@$(GO) vet $(PKGS)\r\n" +
			"test:\r\n\t$(info testing)\r\n\t$(GO) test -race \\\r\n\t  $(PKGS) $(ARGS)\r\nloop: loop2\r\nloop2: loop\r\n",
		"mise.toml": "[tasks]\nfmt = 'gofmt -s -w .'\n[tasks.ci]\ndepends = ['lint', 'e2e:*']\nalias = 'c'\n" +
			"[tasks.'e2e:api']\nrun = ['go build ./...', 'go test -tags=e2e ./api/...']\n",
		"mise-tasks/lint/_default": "#!/bin/sh\n#MISE depends=[\"lint:go\", \"lint:sh\"]\n",
		"mise-tasks/lint/go":       "#!/bin/sh\nset -e\ngolangci-lint run --timeout 5m --fix ./...\n",
		"mise-tasks/lint/sh.sh":    "#!/bin/sh\nshellcheck run.sh\n",
		"py/justfile":              "set shell := ['sh', '-c']\nalias t := unit\n\nall: (unit 'x') && style\n\n[no-cd]\n@unit *args='':\n    uv run pytest {{args}}\n\nstyle:\n    ruff check .\n",
		"ops/Taskfile.yml":         "version: '3'\ntasks:\n  plan: tofu plan\n  all:\n    deps: [plan]\n    cmds:\n      - task: docs\n  docs:\n    dir: docs\n    cmds: [mkdocs build]\n",
		"web/package.json": "\ufeff" + `{"packageManager": "pnpm@9", "scripts": {"check": "run-s lint:* && pnpm typecheck", "lint:js": "eslint .",
			"lint:css": "stylelint src", "typecheck": "tsc --noEmit", "pretest": "tsc -b", "test": "vitest run", "all": "pnpm -r build"}}`,
		"web/ui/package.json": `{"name": "@shop/ui", "scripts": {"build": "vite build"}}`,
	}
}

func TestCovers(t *testing.T) {
	set := Read(sample())
	for _, row := range []struct {
		ran, wanted string
		want        bool
	}{
		{"make check", "make test", true},
		{"make", "make vet", true},
		{"make vet test V=1", "make check", true},
		{"make test", "make check", false},
		{"make test", "go test ./api/...", true},
		{"go vet ./... && go test -v -count 1 -race ./...", "make check", true},
		{"go test ./...", "make test", false},
		{"go test -race ./api/...", "make test", false},
		{"go test -race .", "make test", false},
		{"go test -race -run TestOne ./...", "make test", false},
		{"cd api && go test -race ./...", "make test", false},
		{"make test PKGS=./api", "make test", false},
		{"make -n test", "make test", false},
		{"make loop", "make vet", false},
		{"make vet", "make loop", false},
		{"cd api && mise c", "mise run lint:go", true},
		{"mise run ci", "go test -tags e2e ./api/...", true},
		{"mise run fmt ::: lint", "mise lint && mise fmt", true},
		{"golangci-lint run; shellcheck run.sh", "mise run lint", true},
		{"golangci-lint run", "mise run lint", false},
		{"mise run lint --help", "mise run lint:go", false},
		{"gofmt -s -w a.go", "mise run fmt", false},
		{"gofmt -s -l .", "mise run fmt", false},
		{"cd py; just", "cd py && just t", true},
		{"cd py; pytest -q tests/ && ruff check", "cd py && just all", true},
		{"cd py; pytest tests/test_one.py", "cd py && just unit", false},
		{"cd py; just unit -k one", "cd py && pytest", false},
		{"task -d ops all", "cd ops/docs && mkdocs build", true},
		{"cd web && npm run check", "pnpm -C web lint:css", true},
		{"cd web/src && yarn test", "cd web && npm test", true},
		{"cd web && npx vitest run", "cd web && npm test", false},
		{"cd web && pnpm tsc -b && pnpm exec vitest run", "cd web && npm test", true},
		{"cd web && npm test -- cart.test.ts", "cd web && npm test", false},
		{"pnpm --filter @shop/ui build", "cd web && pnpm all", true},
		{"cd web && turbo run build", "cd web/ui && npm run build", true},
		{"cd web/ui && npm test", "cd web && npm test", false},
		{"cargo clippy --all-targets -q", "cargo clippy", true},
		{"cargo test -p one", "cargo test", false},
		{"cargo test one", "cargo test", false},
		{"cargo", "cargo test", false},
	} {
		if got := set.Covers(shell.Parse(row.ran, ""), row.wanted); got != row.want {
			t.Errorf("%s covers %s: %v", row.ran, row.wanted, got)
		}
	}
}

func TestOwnCommands(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	for want, set := range map[string]*Set{
		"mise run lint|mise run fmt|cd web && pnpm run typecheck|make test|cd web/ui && pnpm run build": Read(sample()),
		"yarn run style|||yarn run test:ci|": Read(map[string]string{
			"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest", "style": "eslint .", "dev": "tsc --watch"}}`,
			workflow:       "on: pull_request\njobs:\n  a:\n    steps:\n      - run: yarn test:ci\n",
		}, "package.json", "yarn.lock"),
		"uv run ruff check .|||cd api && uv run pytest|": Read(map[string]string{
			"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`,
			workflow: "on: push\njobs:\n  a:\n    steps:\n      - run: uv run ruff check .\n      - run: mypy ${{ matrix.dir }}\n      - run: test -z $(gofmt -l .)\n" +
				"      - run: uv run pytest\n        working-directory: api\n",
		}),
	} {
		got := ""
		for _, purpose := range []Purpose{Lint, Format, Types, Tests, Build} {
			command, _ := set.Own(purpose)
			got += "|" + command
		}
		if got[1:] != want {
			t.Errorf("the commands are %s, want %s", got[1:], want)
		}
	}
}

func TestPurposesGoThroughTasks(t *testing.T) {
	for line, want := range map[string]string{"make check": "[lint tests]", "npx tsc": "[types]", "pytest --version": "[]", "bun run lint": "[lint]", "git status": "[]"} {
		if got := fmt.Sprint(Read(sample()).Purposes(shell.Parse(line, "")[0])); got != want {
			t.Errorf("%s is for %s, want %s", line, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for file, text := range sample() {
		f.Add(file, text)
	}
	f.Fuzz(func(t *testing.T, file, text string) {
		set := Read(map[string]string{file: text})
		set.Own(Tests)
		for _, task := range set.All() {
			if _, err := shell.Strict(task.Invocation); err != nil {
				t.Errorf("%s: %v", task.Invocation, err)
			}
			set.Covers(shell.Parse(task.Invocation, ""), task.Invocation)
		}
	})
}

func TestACommandReadsOnlyItsOwnLanguages(t *testing.T) {
	set := Read(sample())
	for _, row := range []struct {
		line, ending string
		want         bool
	}{
		{"cd web && pnpm run lint:js", ".tsx", true},
		{"cd web && pnpm run lint:js", ".rs", false},
		{"make check", ".go", true},
		{"make check", ".py", false},
		{"make check", ".sql", true},
		{"mise run lint", ".py", true}, // one of its tools is of no known language
		{"./ci.sh", ".rs", true},
	} {
		if got := set.Examines(row.line, row.ending); got != row.want {
			t.Errorf("%s reads %s: %v", row.line, row.ending, got)
		}
	}
}
