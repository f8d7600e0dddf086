package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRealDoctor's command `real` points a script at the Ollama with the test models.
func TestRealDoctor(t *testing.T) {
	address := os.Getenv("DISSONANCE_TEST_OLLAMA")
	if address == "" {
		t.Skip("DISSONANCE_TEST_OLLAMA does not name an Ollama with the test models")
	}
	runScripts(t, "testdata/models/real", map[string]scriptCommand{
		"real": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("OLLAMA_HOST", address) },
	})
}
