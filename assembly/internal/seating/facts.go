package seating

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"dissonance/selector"
)

// factsReader is raised whenever factsOf changes, so that kept facts are read again.
const factsReader = 2

// mostLayers bounds what a damaged header can ask us to count.
const mostLayers = 4096

var (
	weightsLine = regexp.MustCompile(`(?m)^FROM .*sha256[-:]([0-9a-f]+)\s*$`)
	originField = regexp.MustCompile(`^general\.(name|basename|finetune|base_model\.\d+\.(name|repo_url)|source\.(repo_url|huggingface\.repository))$`)
)

// A header is the metadata of a weights file, as decoded from JSON.
type header map[string]any

func factsOf(shown *api.ShowResponse) selector.Facts {
	h := header(shown.ModelInfo)
	facts := selector.Facts{
		Chat:         slices.Contains(shown.Capabilities, model.CapabilityCompletion),
		Parameters:   int64(whole(h["general.parameter_count"])),
		Architecture: cmp.Or(h.text("general.architecture"), shown.Details.Family),
		Tokenizer:    h.text("tokenizer.ggml.pre"),
		Shape:        h.shape(),
		Thinking:     thinkingOf(shown),
	}
	if width := keyWidth(shown.Tensors); width > 0 && hidesKeyLength(shown) {
		if len(facts.Shape.KVHeads) == 0 {
			facts.Shape.KVHeads = []int{1}
		}
		facts.Shape.HeadWidth = 2 * width / max(slices.Max(facts.Shape.KVHeads), 1)
	}
	if match := weightsLine.FindStringSubmatch(shown.Modelfile); match != nil {
		facts.Weights = match[1]
	}
	for _, field := range slices.Sorted(maps.Keys(h)) {
		if name := h.text(field); name != "" && originField.MatchString(field) {
			facts.Origins = append(facts.Origins, selector.Origin{Field: field, Name: name})
		}
	}
	if parent := shown.Details.ParentModel; parent != "" && !strings.Contains(parent, "sha256") {
		facts.Origins = append(facts.Origins, selector.Origin{Field: "parent model", Name: parent})
	}
	return facts
}

func (h header) shape() selector.Shape {
	heads := wholes(h.own("attention.head_count"))
	shape := selector.Shape{
		Layers: min(h.count("block_count"), mostLayers), KVHeads: wholes(h.own("attention.head_count_kv")),
		Context: h.count("context_length"), Window: h.count("attention.sliding_window"),
		AttentionInterval: h.count("full_attention_interval"),
	}
	if len(shape.KVHeads) == 0 {
		shape.KVHeads = heads // no grouping
	}
	key := h.count("attention.key_length")
	if key == 0 && len(heads) > 0 {
		key = h.count("embedding_length") / max(slices.Max(heads), 1)
	}
	shape.HeadWidth = key + cmp.Or(h.count("attention.value_length"), key)
	if key := h.count("attention.key_length_swa"); key > 0 {
		shape.WindowHeadWidth = key + cmp.Or(h.count("attention.value_length_swa"), key)
	}
	pattern, _ := h.own("attention.sliding_window_pattern").([]any)
	for _, sliding := range pattern {
		shape.Sliding = append(shape.Sliding, sliding == true)
	}
	if experts := h.count("expert_count"); experts > 0 {
		shape.ActiveExperts = min(1, float64(h.count("expert_used_count"))/float64(experts))
	}
	return shape
}

// hidesKeyLength reports whether this is a model for the MLX runner, of which only the tensors tell the key length.
// The embedding's width over the heads falls short of it, by over a third for Qwen3 4B.
func hidesKeyLength(shown *api.ShowResponse) bool {
	return shown.Details.Format == "safetensors" && header(shown.ModelInfo).count("attention.key_length") == 0
}

// keyWidth is the most values that a layer keeps for a token's keys, over all its heads.
func keyWidth(tensors []api.Tensor) (width int) {
	for _, tensor := range tensors {
		ofText := !strings.Contains(tensor.Name, "vision") && !strings.Contains(tensor.Name, "audio")
		if ofText && strings.HasSuffix(tensor.Name, "self_attn.k_proj.weight") && len(tensor.Shape) == 2 {
			width = max(width, int(min(tensor.Shape[0], 1<<20)))
		}
	}
	return width
}

// hidesLayers reports whether a field of the shape is an array that the server left out.
func (h header) hidesLayers() bool {
	return slices.ContainsFunc([]string{"head_count", "head_count_kv", "sliding_window_pattern"}, func(field string) bool {
		value, present := h[h.text("general.architecture")+".attention."+field]
		list, isList := value.([]any)
		return present && (value == nil || isList && len(list) == 0)
	})
}

func (h header) text(field string) string {
	text, _ := h[field].(string)
	return text
}

// own returns a field of the model's own architecture.
func (h header) own(field string) any { return h[h.text("general.architecture")+"."+field] }

func (h header) count(field string) int { return whole(h.own(field)) }

func whole(value any) int {
	n, _ := value.(float64)
	return int(max(n, 0))
}

// wholes reads a field that has one number for all layers, or one for each.
func wholes(value any) []int {
	if n := whole(value); n > 0 {
		return []int{n}
	}
	var numbers []int
	list, _ := value.([]any)
	for _, item := range list {
		numbers = append(numbers, whole(item))
	}
	return numbers
}
