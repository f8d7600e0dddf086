package seating

import (
	"encoding/json"
	"testing"

	"github.com/ollama/ollama/api"

	"dissonance/selector"
)

func TestThinkingIsReadFromTheServer(t *testing.T) {
	const earlier = `{{ range .Messages }}{{ if $.IsThinkSet }}<think>{{ .Thinking }}</think>{{ end }}{{ end }}assistant\n`
	hybrid, always := selector.Thinking{Can: true}, selector.Thinking{Can: true, Must: true}
	for fields, want := range map[string]selector.Thinking{
		`"capabilities": ["completion"], "template": "<think>"`:                  {},
		`"thinking": {"values": [false], "default": false}`:                      {},
		`"thinking": {"values": [false, true], "default": true}`:                 hybrid,
		`"thinking": {"values": [true], "default": true}`:                        always,
		`"thinking": {"values": ["high", "low"], "default": "high"}`:             {Can: true, Must: true, Level: "low"},
		`"thinking": {"values": [false, "high", "max"], "default": "max"}`:       {Can: true, Level: "high"},
		`"details": {"family": "gptoss"}`:                                        {Can: true, Must: true, Level: "low"},
		`"template": "` + earlier + `"`:                                          hybrid,
		`"template": "` + earlier + `<think>\n"`:                                 always,
		`"template": "` + earlier + `{{ if $.Think }}<think>{{ end }}"`:          hybrid,
		`"thinking": {"values": [], "default": 3}, "template": "{{ .Prompt }}" `: hybrid,
	} {
		var shown api.ShowResponse
		if err := json.Unmarshal([]byte(`{"capabilities": ["completion", "thinking"], `+fields+`}`), &shown); err != nil {
			t.Fatal(err)
		}
		if got := thinkingOf(&shown); got != want {
			t.Errorf("%s: got %+v, want %+v", fields, got, want)
		}
	}
}

func TestAnMLXModelsKeyLengthComesFromItsTensors(t *testing.T) {
	described := `{"details": {"format": "safetensors"}, ` + chatModel(4, `, "a.attention.head_count_kv": 8`)[1:]
	host, _ := fakeOllama(t, map[string]string{"mlx": described, "mlx verbose": `{"tensors": [
		{"name": "model.layers.0.self_attn.k_proj.weight", "shape": [1024, 2560]},
		{"name": "vision_tower.layers.0.self_attn.k_proj.weight", "shape": [1152, 1152]}], ` + described[1:]})
	if models, err := Inventory(t.Context(), openBoard(t), host); err != nil || models[0].Shape.HeadWidth != 2*128 {
		t.Errorf("%+v, %v", models, err)
	}
}
