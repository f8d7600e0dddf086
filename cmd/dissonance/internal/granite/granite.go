// Package granite writes IBM's Granite 3 weights as a GGUF file. Ollama runs such a model, but cannot convert it.
package granite

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Template is the chat format of Granite 3, which Ollama does not recognise by itself.
	Template = "{{ range .Messages }}<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}" + Stop + "\n{{ end }}<|start_of_role|>assistant<|end_of_role|>"
	// Stop ends a turn in it.
	Stop = "<|end_of_text|>"
	// largestVocabulary is far above any model's.
	largestVocabulary = 1 << 20
)

type config struct {
	Type       string  `json:"model_type"`
	Layers     uint32  `json:"num_hidden_layers"`
	Context    uint32  `json:"max_position_embeddings"`
	Width      uint32  `json:"hidden_size"`
	Inner      uint32  `json:"intermediate_size"`
	Heads      uint32  `json:"num_attention_heads"`
	KVHeads    uint32  `json:"num_key_value_heads"`
	Vocabulary uint32  `json:"vocab_size"`
	Begin      uint32  `json:"bos_token_id"`
	End        uint32  `json:"eos_token_id"`
	Epsilon    float32 `json:"rms_norm_eps"`
	Theta      float32 `json:"rope_theta"`
	Attention  float32 `json:"attention_multiplier"`
	Embedding  float32 `json:"embedding_multiplier"`
	Residual   float32 `json:"residual_multiplier"`
	Logits     float32 `json:"logits_scaling"`
}

// Holds reports whether a folder of a maker's files is of this architecture.
func Holds(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "config.json")) // without one it is of no architecture
	return Describes(text)
}

// Describes reports whether the text of a config.json is of this architecture.
func Describes(text []byte) bool {
	var c config
	return json.Unmarshal(text, &c) == nil && c.Type == "granite"
}

// Convert writes the model in dir with weights of 4 bits, and embeddings of 8. It tells progress how many tensors are done.
func Convert(ctx context.Context, dir, name string, to io.Writer, progress func(done, of int)) error {
	var c config
	if err := readJSON(filepath.Join(dir, "config.json"), &c); err != nil {
		return err
	}
	vocabulary, err := readVocabulary(dir, c)
	if err != nil {
		return err
	}
	tensors, err := listTensors(dir, c)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(to, 1<<20)
	_, _ = out.Write(header(append(c.fields(name), vocabulary...), tensors)) // Flush reports an error
	for i, t := range tensors {
		progress(i, len(tensors))
		if err := errors.Join(ctx.Err(), t.write(out)); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return out.Flush()
}

func (c config) fields(name string) []field {
	const mostlyFourBits = uint32(2)
	return []field{
		{"general.architecture", c.Type}, {"general.basename", name}, {"general.file_type", mostlyFourBits},
		{"granite.block_count", c.Layers}, {"granite.context_length", c.Context},
		{"granite.embedding_length", c.Width}, {"granite.feed_forward_length", c.Inner},
		{"granite.attention.head_count", c.Heads}, {"granite.attention.head_count_kv", c.KVHeads},
		{"granite.attention.layer_norm_rms_epsilon", c.Epsilon}, {"granite.rope.freq_base", c.Theta},
		{"granite.attention.scale", c.Attention}, {"granite.embedding_scale", c.Embedding},
		{"granite.residual_scale", c.Residual}, {"granite.logit_scale", c.Logits},
	}
}

func readVocabulary(dir string, c config) ([]field, error) {
	const normal, control, unused = 1, 3, 5
	var tokenizer struct {
		Added []struct {
			ID      uint32
			Content string
		} `json:"added_tokens"`
		Model struct {
			Vocab  map[string]uint32
			Merges []merge
		}
	}
	if err := readJSON(filepath.Join(dir, "tokenizer.json"), &tokenizer); err != nil {
		return nil, err
	} else if c.Vocabulary == 0 || c.Vocabulary > largestVocabulary {
		return nil, fmt.Errorf("config.json gives a vocabulary of %d words", c.Vocabulary)
	}
	words, kinds := make([]string, c.Vocabulary), make([]int32, c.Vocabulary)
	put := func(id uint32, word string, kind int32) {
		if id < c.Vocabulary {
			words[id], kinds[id] = word, kind
		}
	}
	for id := range c.Vocabulary {
		put(id, fmt.Sprintf("[PAD%d]", id), unused)
	}
	for word, id := range tokenizer.Model.Vocab {
		put(id, word, normal)
	}
	for _, token := range tokenizer.Added {
		put(token.ID, token.Content, control)
	}
	var merges []string
	for _, m := range tokenizer.Model.Merges {
		merges = append(merges, string(m))
	}
	return []field{
		{"tokenizer.ggml.model", "gpt2"}, {"tokenizer.ggml.pre", "refact"},
		{"tokenizer.ggml.tokens", words}, {"tokenizer.ggml.token_type", kinds}, {"tokenizer.ggml.merges", merges},
		{"tokenizer.ggml.bos_token_id", c.Begin}, {"tokenizer.ggml.eos_token_id", c.End}, {"tokenizer.ggml.add_bos_token", false},
	}, nil
}

// A merge is two tokens with a space between them. Newer files give them as a pair.
type merge string

func (m *merge) UnmarshalJSON(text []byte) error {
	var pair []string
	if err := json.Unmarshal(text, &pair); err != nil {
		return json.Unmarshal(text, (*string)(m))
	}
	*m = merge(strings.Join(pair, " "))
	return nil
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", filepath.Base(path), err)
	}
	return nil
}
