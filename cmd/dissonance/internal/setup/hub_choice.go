package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"dissonance/cmd/dissonance/internal/granite"
	"dissonance/configs"
)

// chooseOnHub settles what to download before any weights are fetched. A maker's weights give way to the GGUF
// file that the same account publishes beside them, and are refused where nothing here could convert them.
func chooseOnHub(ctx context.Context, name, ollamaVersion string) (hubModel, error) {
	model, err := findOnHub(ctx, name)
	if err != nil || !model.convert {
		return model, err
	}
	if ready, err := findOnHub(ctx, model.repository+"-GGUF"); err == nil && !ready.convert {
		if _, err := ready.peek(ctx, ready.files[0].Path, 1); err == nil { // it may be listed and yet gated
			ready.named, ready.chatML = model.repository, model.isPlainChatML(ctx)
			return ready, nil
		}
	}
	if converts(ollamaVersion) {
		return model, nil
	}
	config, err := model.small(ctx, "config.json")
	if err == nil && !granite.Describes(config) {
		err = configs.Invalidf("%s has only safetensors weights, which Ollama %s no longer converts, so nothing was downloaded; "+
			"name a repository with a GGUF file of it", model.repository, ollamaVersion)
	}
	return model, err
}

// converts reports whether an Ollama can make a GGUF file of safetensors weights, as it could up to 0.34.0.
// A build from source calls itself 0.0.0, and is taken to be recent.
func converts(version string) bool {
	parts := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2]) // what is not a number stays zero
	return slices.Max(parts) > 0 && slices.Compare(parts, []int{0, 34, 0}) <= 0
}

// isPlainChatML is false for a template with a switch for thinking, which ours would lose.
func (m hubModel) isPlainChatML(ctx context.Context) bool {
	config, _ := m.small(ctx, "tokenizer_config.json") // without them, Ollama's own guess stands
	file, _ := m.small(ctx, "chat_template.jinja")
	template := chatTemplate(config, file)
	return strings.Contains(template, "<|im_start|>") && !strings.Contains(template, "<think>")
}

// chatTemplate joins the two places where a repository may have it.
func chatTemplate(tokenizerConfig, file []byte) string {
	var config struct {
		Template string `json:"chat_template"`
	}
	_ = json.Unmarshal(tokenizerConfig, &config) // it may hold none
	return config.Template + string(file)
}

// small reads a file of settings, which is empty if the repository lacks it.
func (m hubModel) small(ctx context.Context, path string) ([]byte, error) {
	if !slices.ContainsFunc(m.files, func(f hubFile) bool { return f.Path == path }) {
		return nil, nil
	}
	return m.peek(ctx, path, 4<<20)
}

func (m hubModel) peek(ctx context.Context, path string, most int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	response, err := hubGet(ctx, m.repository+"/resolve/main/"+path, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s of %s: %w", path, m.repository, err)
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, most))
}
