package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestModelScripts adds three commands. `shelf FILE` starts an Ollama with the models in FILE,
// which logs what it is asked to do in shelf.log. `hub DIR` serves DIR as Hugging Face.
// `bootstrap` copies the script behind `make run` into the work folder.
func TestModelScripts(t *testing.T) {
	serve := func(ts *testscript.TestScript, variable string, handler http.Handler) {
		server := httptest.NewServer(handler)
		ts.Defer(server.Close)
		ts.Setenv(variable, server.URL)
	}
	runScripts(t, "testdata/models", map[string]scriptCommand{
		"shelf": func(ts *testscript.TestScript, _ bool, args []string) {
			log, err := os.Create(ts.MkAbs("shelf.log"))
			ts.Check(err)
			ts.Defer(func() { _ = log.Close() })
			serve(ts, "OLLAMA_HOST", newShelf(ts.ReadFile(args[0]), log))
		},
		"bootstrap": func(ts *testscript.TestScript, _ bool, _ []string) {
			script, err := os.ReadFile("../../.ci/bootstrap")
			ts.Check(err)
			ts.Check(os.WriteFile(ts.MkAbs("bootstrap"), script, 0o600))
		},
		"hub": func(ts *testscript.TestScript, _ bool, args []string) {
			serve(ts, "HF_ENDPOINT", folderHub(ts.MkAbs(args[0])))
		},
	})
}

// A shelf is an Ollama whose models are lines of "name billions architecture trait...".
// The line "registry TRAIT" says how pulls go wrong, and "version N" gives its version.
type shelf struct {
	mutex    sync.Mutex
	models   [][]string
	registry string
	version  string
	log      io.Writer
}

func newShelf(lines string, log io.Writer) *shelf {
	s := &shelf{log: log, version: "0.24.0"}
	for line := range strings.Lines(lines) {
		if fields := strings.Fields(strings.ReplaceAll(line, `\e`, "\x1b")); fields[0] == "registry" {
			s.registry = fields[1]
		} else if fields[0] == "version" {
			s.version = fields[1]
		} else {
			s.models = append(s.models, fields)
		}
	}
	return s
}

func (s *shelf) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	body, _ := io.ReadAll(r.Body)
	var request struct{ Model string }
	_ = json.Unmarshal(body, &request)
	var model []string
	if i := slices.IndexFunc(s.models, func(m []string) bool { return m[0] == request.Model }); i >= 0 {
		model = s.models[i]
	}
	action := strings.TrimPrefix(r.URL.Path, "/api/")
	if r.Method == http.MethodPost && action != "show" {
		fmt.Fprintf(s.log, "%s %s\n", action, body)
	}
	switch {
	case action == "version":
		fmt.Fprintf(w, `{"version": %q}`, s.version)
	case action == "tags":
		_ = json.NewEncoder(w).Encode(s.tags())
	case action == "ps":
		_ = json.NewEncoder(w).Encode(s.running())
	case action == "show":
		fmt.Fprint(w, shelvedModel(model))
	case action == "chat" && slices.Contains(model, "unloadable"):
		http.Error(w, `{"error": "unable to load model"}`, http.StatusInternalServerError)
	case action == "chat" && slices.Contains(model, "chatty"):
		fmt.Fprint(w, `{"message": {"content": "Happy to help!"}, "done": true, "done_reason": "stop"}`)
	case action == "chat" && slices.Contains(model, "crawling"):
		fmt.Fprint(w, `{"message": {"content": "{\"reverts\": \"many\"}"}, "done": true, "done_reason": "stop", "eval_count": 20, "eval_duration": 400000000000}`)
	case action == "chat":
		fmt.Fprint(w, `{"message": {"content": "{\"reverts\": \"many\"}"}, "done": true, "done_reason": "stop", `+
			`"prompt_eval_count": 70, "prompt_eval_duration": 1000000000, "eval_count": 20, "eval_duration": 1000000000}`)
	case action == "pull" && s.registry == "unreachable":
		fmt.Fprint(w, `{"error": "pull model manifest: no such host"}`)
	case action == "pull" || action == "create":
		fmt.Fprintln(w, `{"status": "pulling 1f2e", "total": 1000, "completed": 500}`)
		if s.registry != "cut" {
			s.models = append(s.models, []string{request.Model, fmt.Sprint(3 - 0.5*float64(len(s.models))), "llama"})
			fmt.Fprintln(w, `{"status": "success"}`)
		}
	case r.Method == http.MethodHead:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (s *shelf) tags() (list api.ListResponse) {
	for _, model := range s.models {
		billions, _ := strconv.ParseFloat(model[1], 64)
		tag := api.ListModelResponse{Name: model[0], Digest: model[0], Size: int64(billions * 0.6e9)}
		for _, trait := range model[3:] {
			if original, ok := strings.CutPrefix(trait, "copy="); ok {
				tag.Digest = original
			} else if trait == "stub" {
				tag.RemoteHost = "https://example.com"
			}
		}
		list.Models = append(list.Models, tag)
	}
	return list
}

func (s *shelf) running() (list api.ProcessResponse) {
	for _, model := range s.models {
		if slices.Contains(model, "loaded") {
			list.Models = append(list.Models, api.ProcessModelResponse{Name: model[0], Size: 3e9, ContextLength: 8192})
		}
	}
	return list
}

func shelvedModel(model []string) string {
	capability := `["completion"]`
	switch {
	case slices.Contains(model, "embedding"):
		capability = `["embedding"]`
	case slices.Contains(model, "thinks"):
		capability = `["completion", "thinking"]`
	}
	return fmt.Sprintf(`{"capabilities": %s, "model_info": {"general.parameter_count": %se9, "general.architecture": %q,
		"%[3]s.block_count": 32, "%[3]s.attention.head_count_kv": 8, "%[3]s.attention.key_length": 128}}`, capability, model[1], model[2])
}

func folderHub(dir string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/models/{account}/{name}/tree/main", func(w http.ResponseWriter, r *http.Request) {
		paths, _ := filepath.Glob(filepath.Join(dir, r.PathValue("account"), r.PathValue("name"), "*"))
		if len(paths) == 0 {
			w.WriteHeader(http.StatusNotFound)
		}
		var files []string
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			files = append(files, fmt.Sprintf(`{"path": %q, "size": %d, "lfs": {"oid": "%x"}}`, filepath.Base(path), len(text), sha256.Sum256(text)))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(files, ","))
	})
	mux.HandleFunc("/{account}/{name}/resolve/main/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, r.PathValue("account"), r.PathValue("name"), r.PathValue("file")))
	})
	return mux
}

// BenchmarkModels times the whole command, from process start, with 50 installed models.
func BenchmarkModels(b *testing.B) {
	var lines strings.Builder
	for i := range 50 {
		fmt.Fprintf(&lines, "%s:v%d %d llama\n", []string{"qwen3", "gemma3", "mistral", "hf.co/someone/Hermes-3-Llama", "mystery"}[i%5], i, i+1)
	}
	server := httptest.NewServer(newShelf(lines.String(), io.Discard))
	defer server.Close()
	home := b.TempDir()
	for b.Loop() {
		command := exec.Command("dissonance", "models")
		command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "OLLAMA_HOST=" + server.URL}
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), "mystery:v49") {
			b.Fatalf("%v: %s", err, out)
		}
	}
}

func TestSlipsInSettingsAreNotSilent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Settings("[lineages]\nhouse = [\"antropic\"]\n[sources]\ngithub = [\"shpo\"]\n[guard]\nallow = [\"hard-rest\"]")
	out, errs := w.Exits(0, "models")
	mustContain(t, out+errs, `did you mean "anthropic"?`, "there is no such folder")
	out, _ = w.Exits(2, "doctor")
	mustContain(t, out, `"hard-rest", which is no rule`)
	_, errs = w.Exits(0, "models", "--config=setings.toml")
	mustContain(t, errs, "there is no setings.toml")
}

func TestSetupSavesNoSlipInTheMembersName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	_, errs := w.Exits(2, "setup", "--yes", "--members=smollm2:1.7")
	mustContain(t, errs, "not changed", `did you mean "smollm2:1.7b"?`)
	settings, _ := os.ReadFile(w.Conf)
	mustLack(t, string(settings), "smollm2")
}

func TestNoDownloadIsAdvisedWhereMemoryIsShortOrOllamaIsDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "qwen3:32b 33 qwen3\n")
	w.Settings("[assembly]\ntime_budget = \"100h\"") // so that memory alone stands in the way, on any number of cores
	out, _ := w.Exits(0, "models", "--ram=8GiB", "--vram=0")
	mustContain(t, out, "qwen3:32b is installed and could take the seat", "Free some memory")
	mustLack(t, out, "ollama pull")
	w.Ollama.Close()
	out, _ = w.Exits(0, "models")
	mustContain(t, out, "ollama serve")
	mustLack(t, out, "ollama pull", "dissonance setup")
}

func TestNoDownloadIsAdvisedWhereOnlyASettingWouldHelp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "qwen3:32b 33 qwen3\ngemma3:1b 1 gemma3\n")
	w.Settings("[seat]\nminimum_tier = \"independent\"")
	for command, code := range map[string]int{"models": 0, "doctor": 1} {
		out, _ := w.Exits(code, command)
		mustContain(t, out, "under [seat]")
		mustLack(t, out, "ollama pull")
	}
	_, errs := w.Exits(1, "setup", "--yes")
	mustContain(t, errs, "under [seat]")
	mustLack(t, strings.Join(w.Ollama.Paths(), " "), "pull")
}
