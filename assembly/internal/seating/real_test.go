package seating

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"dissonance/assembly/internal/llm"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

func openBoard(t testing.TB) *blackboard.Board {
	t.Helper()
	board, err := blackboard.Open(t.Context(), filepath.Join(t.TempDir(), "board.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = board.Close() })
	return board
}

func realServer(t *testing.T) *Server {
	t.Helper()
	address := os.Getenv("DISSONANCE_TEST_OLLAMA")
	if address == "" {
		t.Skip("DISSONANCE_TEST_OLLAMA does not name an Ollama with the test models")
	}
	t.Setenv("OLLAMA_HOST", address)
	server, err := Connect(t.Context(), configs.Default())
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestRealSurvey(t *testing.T) {
	team := []selector.Use{{Model: "claude-opus-4-6", Events: 1}}
	plan, err := Survey(t.Context(), openBoard(t), configs.Default(), realServer(t).URL, team, nil)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(plan.Viable, func(o Occupant) bool { return o.Model == "smollm2:135m" })
	if i < 0 || plan.Viable[i].Parameters != 134515008 || !slices.Equal(plan.Viable[i].Lineages, []string{"huggingface"}) {
		t.Fatalf("smollm2:135m is not among the viable as it should be: %+v", plan)
	}
	if plan.Seats[0].Tier != selector.Independent || plan.Seats[0].Model != plan.Viable[0].Model {
		t.Errorf("the seat is %+v", plan.Seats[0])
	}
}

// TestRealMemory compares the estimate with the peak memory of Ollama's runner, after a prompt
// long enough to fill its working buffers. DISSONANCE_TEST_MODEL names another model to measure.
func TestRealMemory(t *testing.T) {
	server, board, settings := realServer(t), openBoard(t), configs.Default()
	name := cmp.Or(os.Getenv("DISSONANCE_TEST_MODEL"), "smollm2:135m")
	client := llm.NewOllama(server.URL)
	for _, size := range []int{2048, 4096, 8192} {
		settings.Assembly.Context = size
		scene, err := Observe(t.Context(), board, settings, server.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		candidates := selector.Choose(scene.Situation).Candidates
		c := candidates[slices.IndexFunc(candidates, func(c selector.Candidate) bool { return c.Model == name })]
		model := scene.Installed[slices.IndexFunc(scene.Installed, func(m selector.Model) bool { return m.Name == name })]
		if c.Placement != "cpu" {
			t.Skip("a runner on a GPU does not show its memory in /proc")
		}
		request := llm.Request{Model: name, Prompt: strings.Repeat("word ", 520), Context: size, MaxTokens: 2}
		if reply, err := client.Chat(t.Context(), request, nil); reply.PromptTokens == 0 {
			t.Fatal(err)
		}
		peak := runnerPeak(t, model.Weights)
		if err := client.Unload(t.Context(), name); err != nil {
			t.Fatal(err)
		}
		over := 100 * float64(c.Need-peak) / float64(peak)
		t.Logf("%s at %d: estimate %d MiB, peak %d MiB, %+.1f%%", name, size, c.Need>>20, peak>>20, over)
		if over < 0 || over > 15 {
			t.Error("the estimate must be from 0 to 15% over the peak")
		}
	}
}

// runnerPeak finds the newest process that was started on a weights file.
func runnerPeak(t *testing.T, weights string) int64 {
	t.Helper()
	var kib, newest int64
	processes, _ := process.Processes()
	for _, p := range processes {
		command, _ := p.Cmdline()
		if started, _ := p.CreateTime(); strings.Contains(command, weights) && started > newest {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
			_, line, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(line, &kib)
			newest = started
		}
	}
	if kib == 0 {
		t.Skip("the runner's process cannot be seen from here")
	}
	return kib << 10
}
