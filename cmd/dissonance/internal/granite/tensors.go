package granite

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// longestSide is far above any model's, and keeps a size from overflowing.
const longestSide = 1 << 20

// A tensor is an entry of a safetensors file, and what becomes of it.
type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []uint64 `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`

	name, file    string
	rows, columns int
	coding        coding
	// heads is set where each head's rows are two rotary halves, which GGUF interleaves.
	heads int
}

func (t tensor) size() int { return t.rows * t.columns / block * t.coding.bytes }

func listTensors(dir string, c config) (all []tensor, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".safetensors" {
			continue
		}
		tensors, err := readIndex(filepath.Join(dir, file.Name()), c)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file.Name(), err)
		}
		all = append(all, tensors...)
	}
	return all, nil
}

func readIndex(path string, c config) (tensors []tensor, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var length int64
	var index map[string]tensor
	if err = binary.Read(file, binary.LittleEndian, &length); err == nil {
		err = json.NewDecoder(io.LimitReader(file, length)).Decode(&index)
	}
	if err != nil {
		return nil, err
	}
	delete(index, "__metadata__")
	for _, name := range slices.Sorted(maps.Keys(index)) {
		t := index[name]
		t.file, t.Offsets[0], t.Offsets[1] = path, 8+length+t.Offsets[0], 8+length+t.Offsets[1]
		if err := t.plan(name, c); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

// plan gives a tensor its name and its coding.
func (t *tensor) plan(name string, c config) error {
	if t.Type != "BF16" || len(t.Shape) == 0 || len(t.Shape) > 2 || slices.Max(t.Shape) > longestSide {
		return errors.New("is not a vector or a matrix of bfloat16")
	}
	t.name = strings.NewReplacer(
		"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
		"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
		"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
		"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
	).Replace(name)
	t.rows, t.columns, t.coding = int(t.Shape[0]), int(t.Shape[len(t.Shape)-1]), fourBits()
	switch {
	case len(t.Shape) == 1:
		t.rows, t.coding = 1, whole()
	case !strings.HasPrefix(t.name, "blk."):
		t.coding = eightBits()
	case strings.Contains(t.name, "attn_q"):
		t.heads = int(c.Heads)
	case strings.Contains(t.name, "attn_k"):
		t.heads = int(c.KVHeads)
	}
	if t.columns%block != 0 || t.Offsets[1]-t.Offsets[0] != 2*int64(t.rows)*int64(t.columns) || t.heads > 0 && t.rows%(2*t.heads) != 0 {
		return fmt.Errorf("has the shape %v, which does not fit its size or config.json", t.Shape)
	}
	return nil
}

// sourceRow is the maker's row that goes in a given place.
func (t tensor) sourceRow(row int) int {
	if t.heads == 0 {
		return row
	}
	size := t.rows / t.heads
	within := row % size
	return row - within + within/2 + within%2*size/2
}

func (t tensor) write(out io.Writer) error {
	file, err := os.Open(t.file)
	if err != nil {
		return err
	}
	defer file.Close()
	var weights [block]float32
	raw, coded := make([]byte, 2*t.columns), []byte{}
	for row := range t.rows {
		if _, err := file.ReadAt(raw, t.Offsets[0]+int64(t.sourceRow(row))*int64(len(raw))); err != nil {
			return err
		}
		coded = coded[:0]
		for part := range slices.Chunk(raw, 2*block) {
			for i := range weights {
				weights[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(part[2*i:])) << 16)
			}
			coded = t.coding.encode(coded, &weights)
		}
		if _, err := out.Write(coded); err != nil {
			return err
		}
	}
	_, err = out.Write(make([]byte, padding(t.size())))
	return err
}
