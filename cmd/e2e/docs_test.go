//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dissonance/configs"
	"dissonance/telemetry/checks"
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Clean(path)] = string(text)
	}
	return pages
}

func blocksIn(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// agreeing answers yes where a command would ask at a terminal.
const agreeing = `dissonance() {
	case $1 in ratify | apply | reject | connect | trust | waive | setup) set -- "$@" --yes ;; esac
	command dissonance "$@"
}
`

// TestTheDocsCommandsRun runs each page's sh blocks, in order, in a project with a troubled week.
// Commands that take minutes or never end are in console blocks, which are only parsed.
func TestTheDocsCommandsRun(t *testing.T) {
	t.Parallel()
	for path, page := range manual(t) {
		script := strings.Join(blocksIn(page, "sh"), "")
		if script == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			for _, tool := range []string{"bash", "jq", "curl"} {
				if _, err := exec.LookPath(tool); err != nil && strings.Contains("bash "+script, tool+" ") {
					t.Skipf("there is no %s on PATH", tool)
				}
			}
			w := readersWorld(t)
			if strings.Contains(script, ":7433") || strings.Contains(script, "dissonance open") {
				script = strings.ReplaceAll(script, "http://127.0.0.1:7433", w.startDaemon("--schedule", yearly()).URL)
			}
			w.Shell(agreeing + script)
		})
	}
}

// readersWorld is a repository with a plan that is being edited, and stand-ins for the programs around the product.
func readersWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, twoModels)
	w.Env = append(w.Env, "PATH="+filepath.Join(w.Home, "bin")+":"+os.Getenv("PATH"))
	for name, does := range map[string]string{
		"systemctl": "", "launchctl": "", "xdg-open": "", "open": "", "make": "",
		"gh": `[ "$1" = pr ] || { echo "[]"; exit; }; echo '[{"number": 1, "reviews": [{"id": "r1", "author": {"login": "owner"}, "state": "APPROVED", "submittedAt": "2026-03-07T09:00:00Z"}]}]'`,
	} {
		w.Write("bin/"+name, "#!/bin/sh\n"+does+"\n")
	}
	w.Write("shop/plan.md", "A plan.\n")
	w.Shell("git init -q && git add . && git -c user.name=owner -c user.email=owner@example.com commit -qm 'Start the shop'")
	w.Write("shop/plan.md", signedPlan)
	w.Ollama.Script(quoting)
	return w.troubledWeek("claude-opus-4-6").thisWeek()
}

// Shell runs a script in the project, and requires every command in it to succeed.
func (w *world) Shell(script string) {
	w.t.Helper()
	cmd := exec.Command("bash", "-exo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = w.Repo, w.Command().Env
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, out[max(0, len(out)-2000):])
	}
}

func TestTheDocsSettingsLoad(t *testing.T) {
	for path, page := range manual(t) {
		for _, block := range blocksIn(page, "toml") {
			if strings.Contains(block, "[[check]]") {
				if _, err := checks.Parse([]byte(block)); err != nil {
					t.Errorf("%s: %v", path, err)
				}
				continue
			}
			file := filepath.Join(t.TempDir(), "settings.toml")
			if err := os.WriteFile(file, []byte(block), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := configs.Load(file); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	anchorsIn := func(page string) (anchors []string) {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
			anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
		}
		return anchors
	}
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchorsIn(pages[target]), link[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, link[0][1:])
			}
		}
	}
}
