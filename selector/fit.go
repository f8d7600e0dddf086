package selector

import "cmp"

const (
	mib = 1 << 20
	// batch is the number of tokens that Ollama reads at once. A sliding window keeps that many more.
	batch = 512
	// unknownWidth stands in for a shape that the server does not give. It is that of a dense 70B model.
	unknownWidth = 80 * 8 * 256
)

// Shape is the part of a model's build that decides its KV cache and its speed.
type Shape struct {
	Layers int `json:"layers"`
	// KVHeads has one count for all layers, or one for each. A recurrent layer has none.
	KVHeads []int `json:"kv_heads"`
	// HeadWidth is the key length plus the value length, and WindowHeadWidth the
	// same for sliding layers, where it differs.
	HeadWidth       int `json:"head_width"`
	WindowHeadWidth int `json:"window_head_width"`
	// Context is the longest that the model can be loaded with.
	Context int `json:"context"`
	// Window is the length of the sliding window. Sliding says which layers use it,
	// where the file does; otherwise the architecture must.
	Window  int    `json:"window"`
	Sliding []bool `json:"sliding"`
	// AttentionInterval is n where only every nth layer of a hybrid has a cache.
	AttentionInterval int `json:"attention_interval"`
	// ActiveExperts is the share of a mixture's experts that each token uses.
	ActiveExperts float64 `json:"active_experts"`
}

// Load is how a run loads its models.
type Load struct {
	Context int
	Slots   int    // the server's parallel requests, each with its own cache
	KVType  string // f16, q8_0 or q4_0
}

// context is what the model gets when asked for load's: Ollama stops at the model's own limit.
func (f Facts) context(load Load) int {
	return min(load.Context, cmp.Or(f.Shape.Context, load.Context))
}

// cacheBytes is the size of the KV cache. A layer is discounted only where its pattern is known.
func (f Facts) cacheBytes(load Load) int64 {
	s, context := f.Shape, f.context(load)
	values := 0
	if s.Layers == 0 || s.HeadWidth == 0 || len(s.KVHeads) == 0 {
		s.Layers, values = 0, unknownWidth*context
	}
	architecture, _ := traitOf("architecture", f.Architecture)
	for layer := range s.Layers {
		heads := s.KVHeads[min(layer, len(s.KVHeads)-1)]
		sliding := architecture.period > 0 && (layer+1)%architecture.period != 0
		if len(s.Sliding) == s.Layers {
			sliding = s.Sliding[layer]
		}
		switch {
		case s.AttentionInterval > 0 && (layer+1)%s.AttentionInterval != 0:
		case sliding && s.Window > 0:
			values += heads * cmp.Or(s.WindowHeadWidth, s.HeadWidth) * min(context, s.Window+batch)
		default:
			values += heads * s.HeadWidth * context
		}
	}
	return int64(values) * int64(max(load.Slots, 1)) * bytesPer32(load.KVType) / 32
}

// bytesPer32 is the size of a block of 32 cached values. A quantised block carries a 2-byte scale.
func bytesPer32(kvType string) int64 {
	switch kvType {
	case "q8_0":
		return 34
	case "q4_0":
		return 18
	default:
		return 64
	}
}

// held is the memory that a loaded model cannot do without: every expert's weights, and the cache.
func (m Model) held(load Load) int64 { return m.Size + m.cacheBytes(load) }

// cpuNeed adds the runner and its working buffers.
func (m Model) cpuNeed(load Load) int64 { return m.held(load)*105/100 + 80*mib }

// gpuNeed adds more, because a GPU reserves its working buffers whole and has a runtime to load.
func (m Model) gpuNeed(load Load) int64 { return m.held(load)*105/100 + 576*mib }

// Memory is an amount of memory that models may use.
type Memory struct {
	Free, Total int64
	// Stated is set where the user gave the amount. It is then taken as it is.
	Stated bool
}

// Machine is what the models would run on.
type Machine struct {
	RAM, VRAM Memory
	// Unified is set where VRAM is the part of RAM that the GPU may use, and not more memory.
	Unified bool
	Cores   int
	// Unknown is set where the memory cannot be seen, as on another host. Every model is then taken to fit.
	Unknown bool
}

// crediting adds what the loaded models would free, since Ollama unloads them to make room.
// Without it a second run would see less memory than the first, and seat a smaller model.
func (m Machine) crediting(installed []Model, load Load) Machine {
	var ram, vram int64
	for _, model := range installed {
		held := model.Loaded
		if held.Bytes <= 0 {
			continue
		}
		// The server's figure is sometimes far off, so it counts only within our own bounds.
		load.Context = cmp.Or(held.Context, load.Context)
		bytes := min(max(held.Bytes, model.held(load)), model.gpuNeed(load))
		if held.OnGPU == 0 {
			bytes = min(bytes, model.cpuNeed(load))
		}
		onGPU := int64(float64(bytes) * min(1, float64(held.OnGPU)/float64(held.Bytes)))
		ram, vram = ram+bytes-onGPU, vram+onGPU
	}
	if m.Unified {
		ram += vram
	}
	m.RAM, m.VRAM = m.RAM.plus(ram), m.VRAM.plus(vram)
	return m
}

func (m Memory) plus(bytes int64) Memory {
	if !m.Stated {
		m.Free = max(m.Free, min(m.Free+bytes, m.Total))
	}
	return m
}

// capacity is the most that one model can hold.
func (m Machine) capacity() int64 {
	if m.Unified {
		return m.RAM.Free
	}
	return m.RAM.Free + m.VRAM.Free
}

// place says how much memory the model needs, what share of it the GPU takes, and whether it fits.
// A model that fits in RAM alone always fits, so adding a GPU never rules one out.
func (m Machine) place(model Model, load Load) (need int64, onGPU float64, fits bool) {
	need, vram := model.gpuNeed(load), m.VRAM.Free
	if m.Unified {
		vram = min(vram, m.RAM.Free)
	}
	switch cpu := model.cpuNeed(load); {
	case m.Unknown:
		return need, 1, true
	case vram > 0 && need <= m.capacity():
		return need, min(1, float64(vram)/float64(need)), true
	case vram > 0 && cpu > m.RAM.Free:
		return need, min(1, float64(vram)/float64(need)), false
	default:
		return cpu, 0, cpu <= m.RAM.Free
	}
}
