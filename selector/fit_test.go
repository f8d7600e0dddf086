package selector

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCacheBytes(t *testing.T) {
	const layer = 8 * 256 * 2 // bytes for each token
	dense := Shape{Layers: 12, KVHeads: []int{8}, HeadWidth: 256, Context: 32768}
	with := func(change func(*Shape)) Shape { s := dense; change(&s); return s }
	windowed := with(func(s *Shape) { s.Window = 1024 })
	load := Load{Context: 8192, Slots: 1, KVType: "f16"}
	for _, c := range []struct {
		name, architecture string
		shape              Shape
		load               Load
		want               int64
	}{
		{"the context that is sent", "llama", dense, load, 12 * layer * 8192},
		{"no more than the model's own", "llama", dense, Load{Context: 65536}, 12 * layer * 32768},
		{"a cache for each slot", "llama", dense, Load{Context: 8192, Slots: 4}, 4 * 12 * layer * 8192},
		{"a quantised cache", "llama", dense, Load{Context: 8192, KVType: "q8_0"}, 12 * layer * 8192 * 17 / 32},
		{"a window of known pattern", "gemma3", windowed, load, layer * (2*8192 + 10*1536)},
		{"a window of unknown pattern", "phi3", windowed, load, 12 * layer * 8192},
		{"a window longer than the context", "gemma3", windowed, Load{Context: 1024}, 12 * layer * 1024},
		{"a pattern in the file", "gemma4", Shape{
			Layers: 2, KVHeads: []int{8}, HeadWidth: 256, WindowHeadWidth: 128, Window: 512, Sliding: []bool{true, false},
		}, load, layer*8192 + layer/2*1024},
		{"a hybrid by interval", "qwen35", with(func(s *Shape) { s.AttentionInterval = 4 }), load, 3 * layer * 8192},
		{"a hybrid by layer", "granitehybrid", Shape{Layers: 4, KVHeads: []int{0, 0, 8, 0}, HeadWidth: 256}, load, layer * 8192},
		{"no shape at all", "", Shape{}, load, 80 * layer * 8192},
	} {
		if got := (Facts{Architecture: c.architecture, Shape: c.shape}).cacheBytes(c.load); got != c.want {
			t.Errorf("%s: %d bytes, want %d", c.name, got, c.want)
		}
	}
}

func TestPlacement(t *testing.T) {
	for _, c := range []struct {
		ram, vram int64
		unified   bool
		want      string
	}{
		{ram: 12, want: "cpu true"},
		{ram: 8, want: "cpu false"},
		{ram: 1, vram: 12, want: "gpu true"},
		{ram: 6, vram: 6, want: "split true"},
		{ram: 4, vram: 4, want: "split false"},
		{ram: 16, vram: 12, unified: true, want: "gpu true"},
		{ram: 12, vram: 8, unified: true, want: "split true"},
		{ram: 6, vram: 6, unified: true, want: "split false"},
	} {
		s := situation(installed("qwen3:14b", 14)) // 9.3 GiB on a processor
		s.Machine.RAM.Free, s.Machine.VRAM.Free, s.Machine.Unified = c.ram*gib, c.vram*gib, c.unified
		if got := Choose(s).Candidates[0]; fmt.Sprint(got.Placement, " ", got.Viable) != c.want {
			t.Errorf("%+v: %s, %s", c, got.Placement, got.Reason)
		}
	}
}

func TestLoadedModelsAreCredited(t *testing.T) {
	for _, c := range []struct {
		name   string
		loaded int // 0 is the large model, 1 a middling one
		held   Residence
		stated bool
		want   string
	}{
		{"nothing is loaded", 0, Residence{}, false, "gemma3:1b"},
		{"the seat is still loaded", 0, Residence{Bytes: 9.5e9, Context: 8192}, false, "qwen3:14b"},
		{"the server understates it", 0, Residence{Bytes: 1e9, Context: 2048}, false, "qwen3:14b"},
		{"the server overstates another", 1, Residence{Bytes: 90e9, Context: 8192}, false, "llama3.2:3b"},
		{"a stated size is taken as it is", 0, Residence{Bytes: 9.5e9, Context: 8192}, true, "gemma3:1b"},
	} {
		s := situation(installed("qwen3:14b", 14), installed("llama3.2:3b", 3), installed("gemma3:1b", 1))
		s.Machine.RAM, s.Installed[c.loaded].Loaded = Memory{Free: 2 * gib, Total: 16 * gib, Stated: c.stated}, c.held
		if got := Choose(s).Seats[0].Model; got != c.want {
			t.Errorf("%s: seated %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAMixtureIsTimedByItsActiveSize(t *testing.T) {
	s := situation(installed("qwen3:32b", 32), installed("qwen3:30b", 30, func(m *Model) { m.Shape.ActiveExperts = 1.0 / 16 }))
	s.Machine.Cores = 1
	choice := Choose(s)
	if dense, mixture := choice.Candidates[0], choice.Candidates[1]; !strings.Contains(dense.Reason, "time budget") ||
		!mixture.Viable || mixture.Need < mixture.Size {
		t.Errorf("the dense model %s; the mixture %s and needs %d", dense.Reason, mixture.Reason, mixture.Need)
	}
}

// The cache is worked by hand: 40 layers of 8 heads, each with a key and a value of 128 numbers of 2 bytes, for 4,096 tokens.
func TestANeedIsTheWeightsAndTheCacheWithAMargin(t *testing.T) {
	const weights, cache = 9_300_000_000, 671_088_640
	model, load := Model{Size: weights, Facts: Facts{Architecture: "qwen3", Shape: Shape{Layers: 40, KVHeads: []int{8}, HeadWidth: 256}}}, Load{Context: 4096}
	if held, cpu, gpu := model.held(load), model.cpuNeed(load), model.gpuNeed(load); held != weights+cache || cpu <= held || gpu <= cpu || gpu > held*115/100 {
		t.Errorf("it holds %d bytes, and needs %d on a processor and %d on a GPU", held, cpu, gpu)
	}
}

// TestPublicReadings logs the figures in docs/measured.md.
func TestPublicReadings(t *testing.T) {
	models := map[string]Model{}
	for _, row := range sharedRows(t, "catalog.tsv") {
		shape := Shape{Layers: int(number(row[5])), KVHeads: []int{int(number(row[6]))}, HeadWidth: 2 * int(number(row[7]))}
		if _, err := fmt.Sscanf(row[9], "SWA %d", &shape.Window); err != nil && row[4] == "gptoss" {
			shape.Window = 128
		}
		models[row[0]] = Model{Size: int64(number(row[1])), Facts: Facts{Architecture: row[4], Shape: shape}}
	}
	var overs []float64
	for _, row := range sharedRows(t, "observed-memory.tsv") {
		if row[7] == "" {
			continue // its shape is not known
		}
		model, load, observed := models[row[0]], Load{Context: int(number(row[1]))}, number(row[2])*1e9
		if held := float64(model.held(load)) / 1e9; math.Abs(held/number(row[7])-1) > 0.01 {
			t.Errorf("%s at %s: weights and cache are %.2f GB, want %s", row[0], row[1], held, row[7])
		}
		need := model.gpuNeed(load)
		if row[3] == "100% CPU" {
			need = model.cpuNeed(load)
		}
		over := 100 * (float64(need)/observed - 1)
		overs = append(overs, over)
		t.Logf("| %s | %s | %s | %s | %.2f | %+.0f%% |", row[0], row[1], row[3], row[2], float64(need)/1e9, over)
		if over < 0 {
			t.Errorf("%s at %s is underestimated", row[0], row[1])
		}
	}
	slices.Sort(overs)
	t.Logf("%d rows: least %+.0f%%, median %+.0f%%, most %+.0f%%", len(overs), overs[0], overs[len(overs)/2], overs[len(overs)-1])
}
