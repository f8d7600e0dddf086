package selector

import (
	"strings"
	"testing"
)

func TestSpecialists(t *testing.T) {
	for specialist, names := range map[bool]string{
		true: `ibm/granite3.3-guardian:8b llama-3.1-nemoguard-8b-content-safety shieldgemma:9b qwen3guard:4b llama3:text mixtral:8x7b-text-v0.1-q4_0
			smollm:360m-base-v0.2-q4_0 deepseek-coder-v2:16b-lite-base-q4_0 codellama:7b-code hf.co/someone/Qwen3-8B-Base-GGUF deepseek-ocr:3b`,
		false: `qwen3:8b codellama:7b qwen3-coder:30b Qwen3-8B-Base-SFT gemma-3-12b-text-only-it text-helper:latest my-base:7b vanguard:7b guard/mistral:7b`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := (Model{Name: name}).specialty(); (got != "") != specialist {
				t.Errorf("%s is taken for %q", name, got)
			}
		}
	}
}
