package selector

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	named := map[string][]string{"House-Model": {"Claude", "acme"}, "tuned:7b": {"Hugging Face"}, "prod": {"gpt-5", "phi"}, "edge": {"Alibaba"}}
	for name, want := range map[string]string{
		"Claude Opus 4.6 (1M context)": "anthropic",
		"Claude":                       "anthropic",
		"amp-claude-sonnet-4.5":        "anthropic",
		"codex-gpt-5.5-medium":         "openai",
		"GPT-5.2 Codex":                "openai",
		"o3-mini":                      "openai",
		"azure/gpt4o":                  "openai",
		"gemini/gemini-2.5-pro":        "google",
		"Copilot":                      "",
		"Cursor Agent":                 "",
		"Amp":                          "",
		"<synthetic>":                  "",
		"":                             "",

		// Words, not substrings.
		"dolphin3":   "dolphin openai",
		"phind":      "phind",
		"tinyllama":  "tinyllama",
		"marco-o1":   "alibaba-aidc qwen",
		"octopus-v2": "",
		"gpt-j-6b":   "eleutherai",
		"ollama":     "",

		// A host is not a maker.
		"openai/qwen3:14b":           "qwen",
		"openai:qwen3:14b":           "qwen",
		"openai/my-deployment":       "",
		"ollama/granite3.3":          "ibm",
		"hf.co/unsloth/gemma-9-GGUF": "google",
		"hf.co/ibm-granite/next":     "ibm",
		"arn:aws:bedrock:us-east-1:0:application-inference-profile/yi7k2m9x4q1z": "",

		// Names that the table has never seen.
		"qwen7-coder:9b":                   "qwen",
		"someone/MedLlama9-Sonnet-Distill": "anthropic meta",
		"Gemonnet-12B":                     "anthropic google",
		"DeepSeek-R1-Distill-Llama-70B":    "deepseek meta",
		"deepseek-r1:671b":                 "deepseek",

		"mistral-openorca":              "microsoft mistral openai",
		"open-r1/OpenR1-Qwen-7B":        "deepseek qwen",
		"microsoft/MAI-DS-R1":           "deepseek microsoft",
		"tngtech/deepseek-r1t2-chimera": "deepseek",
		"Kimi-Dev-72B":                  "moonshot qwen",
		"qwen3coder:30b":                "qwen",
		"claude4sonnet":                 "anthropic",
		"opusplan":                      "anthropic",

		// Ollama's default tag is a distillation, and the maker's model of that name is not.
		"ollama/deepseek-r1":                  "deepseek qwen",
		"deepseek/deepseek-r1":                "deepseek",
		"deepseek-r1:8b-llama-distill-q4_K_M": "deepseek meta",
		"mistral-nemotron":                    "mistral nvidia",

		// A size is not a version.
		"OpenReasoning-Nemotron-32B": "deepseek nvidia qwen",
		"olmo-32b":                   "allenai",

		"prod":               "microsoft openai",
		"edge":               "qwen",
		"house-model:latest": "acme anthropic",
		"house-model:q8":     "acme anthropic",
		"tuned:7b":           "huggingface",
		"tuned:70b":          "",
	} {
		if got := strings.Join(Resolve(name, named).Lineages, " "); got != want {
			t.Errorf("Resolve(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLabelledNames(t *testing.T) {
	own, err := os.ReadFile("testdata/lineage-cases.tsv") // model-labelled
	if err != nil {
		t.Fatal(err)
	}
	t.Run("own", func(t *testing.T) { checkLabels(t, rowsOf(string(own))) })
	t.Run("outside", func(t *testing.T) { checkLabels(t, sharedRows(t, "lineage-cases.tsv")) })
}

func checkLabels(t *testing.T, rows [][]string) {
	t.Helper()
	complete := map[string]int{}
	for _, row := range rows {
		got := Resolve(row[0], nil).Lineages
		missing := slices.DeleteFunc(strings.Split(row[1]+","+row[2], ","), func(lineage string) bool {
			return lineage == "" || lineage == "community" || slices.Contains(got, lineage)
		})
		switch {
		case len(missing) == 0:
			complete[row[4]]++
		case row[4] == "high":
			t.Errorf("%s resolves to %v, without %v", row[0], got, missing)
		default:
			t.Logf("%s (%s) lacks %v", row[0], row[4], missing)
		}
	}
	t.Logf("complete rows: %v", complete)
}

func TestEveryFamilyHasKnownLineages(t *testing.T) {
	for _, family := range families() {
		for _, lineage := range family.lineages {
			if !slices.Contains(KnownLineages(), lineage) {
				t.Errorf("%s gives %q, which data/lineages.tsv lacks", family.pattern, lineage)
			}
		}
	}
}

func TestTierOrder(t *testing.T) {
	tiers := []Tier{RulesOnly, InLineage, Unverified, Independent}
	for i, tier := range tiers {
		for j, minimum := range tiers {
			if got := tier.AtLeast(minimum); got != (i >= j) {
				t.Errorf("%s.AtLeast(%s) = %v", tier, minimum, got)
			}
		}
	}
}
