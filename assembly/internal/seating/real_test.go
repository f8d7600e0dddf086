package seating

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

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
	plan, err := Survey(t.Context(), openBoard(t), configs.Default(), realServer(t).URL, team)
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
	t.Logf("%+v", plan)
}
