package seating

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"

	"dissonance/configs"
)

// TestMain lets the test program stand in for `ollama serve`, and for a command that starts it.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "serve":
		if reason := os.Getenv("FAIL_WITH"); reason != "" {
			fmt.Fprintln(os.Stderr, reason)
			os.Exit(1)
		}
		panic(http.ListenAndServe(os.Getenv("OLLAMA_HOST"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"version": "stand-in"}`)
		})))
	case "hold":
		server, err := startPrivate(context.Background(), os.Args[0], configs.Default().Ollama)
		if err != nil {
			panic(err)
		}
		fmt.Println(server.URL)
		time.Sleep(time.Minute)
	default:
		os.Exit(m.Run())
	}
}

// notOllama is an address at which something else answers.
func notOllama(t *testing.T) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	host, _ := url.Parse(server.URL)
	return host
}

// emptyHome has nothing on PATH and nothing in the cache. It returns both folders for programs.
func emptyHome(t *testing.T) (onPath, inCache string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is installed as a symbolic link")
	}
	t.Cleanup(xdg.Reload)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("OLLAMA_MODELS", t.TempDir())
	xdg.Reload()
	return os.Getenv("PATH"), filepath.Join(configs.CachePath(), "ollama", "bin")
}

func install(t *testing.T, program, dir string) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(program, filepath.Join(dir, "ollama"))); err != nil {
		t.Fatal(err)
	}
}

func TestConnectPrefersTheEnvironment(t *testing.T) {
	host, _ := fakeOllama(t, nil)
	settings := configs.Default()
	for _, hosts := range [][2]string{{"", host.Host}, {"0.0.0.0:" + host.Port(), notOllama(t).Host}} {
		t.Setenv("OLLAMA_HOST", hosts[0])
		settings.Ollama.Host = hosts[1]
		if server, err := Connect(t.Context(), settings); err != nil || server.URL.Host != host.Host || server.Private() {
			t.Errorf("%q gives %+v, %v", hosts, server, err)
		}
	}
}

func TestTheHostVariableIsReadAsOllamaReadsIt(t *testing.T) {
	for value, want := range map[string]string{"http://localhost": "localhost:80", "localhost": "localhost:11434", "0.0.0.0:9": "127.0.0.1:9"} {
		t.Setenv("OLLAMA_HOST", value)
		if got, err := address(configs.Default()); err != nil || got.Host != want {
			t.Errorf("%s gives %v, %v; want %s", value, got, err, want)
		}
	}
}

func TestNoServer(t *testing.T) {
	onPath, _ := emptyHome(t)
	expect := func(namedBy, want string) {
		t.Helper()
		_, err := connect(t.Context(), notOllama(t), namedBy, configs.Default().Ollama)
		if !errors.Is(err, ErrNoServer) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	expect("", "not installed")
	install(t, os.Args[0], onPath)
	expect("OLLAMA_HOST", "correct OLLAMA_HOST") // a host that the user named is never replaced
	t.Setenv("FAIL_WITH", "Error: mkdir: read-only file system")
	expect("", "read-only file system")
}

func startsAndStops(t *testing.T, program string) {
	_, inCache := emptyHome(t)
	install(t, program, inCache)
	server, err := connect(t.Context(), notOllama(t), "", configs.Default().Ollama)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := greet(t.Context(), server.URL); err != nil || !server.Private() || server.URL.Hostname() != "127.0.0.1" {
		t.Errorf("%+v: %v", server, err)
	}
	if err := errors.Join(server.Close(), server.Close()); err != nil {
		t.Error(err)
	}
	if _, err := greet(t.Context(), server.URL); err == nil {
		t.Error("the server still answers")
	}
}

func TestPrivateServer(t *testing.T) { startsAndStops(t, os.Args[0]) }

func TestRealPrivateServer(t *testing.T) {
	realServer(t)
	program, err := exec.LookPath("ollama")
	if err != nil {
		t.Skip("Ollama's program is not on PATH")
	}
	startsAndStops(t, program)
}

func TestPrivateServerDiesWithAKilledCommand(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a child of its parent's death")
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "hold")
	out, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	host, _ := url.Parse(strings.TrimSpace(line))
	if _, err := greet(t.Context(), host); err != nil {
		t.Fatal(err)
	}
	_, _ = parent.Process.Kill(), parent.Wait()
	for range 1000 {
		if _, err := greet(t.Context(), host); err != nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Error("the server outlived its parent")
}
