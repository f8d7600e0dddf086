package granite

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ollama/ollama/fs/gguf"
	"github.com/x448/float16"
)

// tiny writes a model of one matrix with two heads of four rows. Row n holds -8n, and then n throughout.
func tiny(t *testing.T, dtype string, cut int) string {
	index := fmt.Sprintf(`{"__metadata__": {"format": "pt"}, "model.layers.0.self_attn.q_proj.weight": {"dtype": %q, "shape": [8, 32], "data_offsets": [0, 512]}}`, dtype)
	weights := put(nil, index)
	for n := range 8 {
		for _, x := range append([]int{-8 * n}, slices.Repeat([]int{n}, block-1)...) {
			weights = put(weights, uint16(math.Float32bits(float32(x))>>16))
		}
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"config.json":       `{"model_type": "granite", "num_attention_heads": 2, "vocab_size": 4, "logits_scaling": 8}`,
		"tokenizer.json":    `{"added_tokens": [{"id": 0, "content": "<end>"}], "model": {"vocab": {"a": 1, "aa": 2}, "merges": [["a", "a"], "aa a"]}}`,
		"model.safetensors": string(weights[:len(weights)-cut]),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOllamaReadsWhatIsWritten(t *testing.T) {
	var out bytes.Buffer
	dir := tiny(t, "BF16", 0)
	if err := Convert(t.Context(), dir, "tiny", &out, func(int, int) {}); err != nil || !Holds(dir) {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "tiny.gguf")
	if err := os.WriteFile(path, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := gguf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got := fmt.Sprintf("%v %q %q", file.KeyValue("logit_scale").Float(), file.KeyValue("tokenizer.ggml.tokens").Strings(), file.KeyValue("tokenizer.ggml.merges").Strings())
	if want := `8 ["<end>" "a" "aa" "[PAD3]"] ["a a" "aa a"]`; got != want {
		t.Errorf("the metadata is %s, want %s", got, want)
	}
	_, reader, err := file.TensorReader("blk.0.attn_q.weight")
	if err != nil {
		t.Fatal(err)
	}
	data, _ := io.ReadAll(reader)
	var scales []float32
	for row := range slices.Chunk(data, 18) {
		scales = append(scales, float16.Frombits(uint16(row[0])|uint16(row[1])<<8).Float32())
	}
	if want := []float32{0, 2, 1, 3, 4, 6, 5, 7}; !slices.Equal(scales, want) || !bytes.Equal(data[20:23], []byte{0x90, 0x99, 0x99}) {
		t.Errorf("the rows have the scales %v, want %v; the second begins %x", scales, want, data[20:23])
	}
}

func TestWeightsThatCannotBeReadAreRefused(t *testing.T) {
	for want, dir := range map[string]string{"bfloat16": tiny(t, "F32", 0), "EOF": tiny(t, "BF16", 10), "config.json": t.TempDir()} {
		if err := Convert(t.Context(), dir, "tiny", io.Discard, func(int, int) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}
