package configs

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func loadText(t *testing.T, text string) (Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestWrongSettingNamesFileLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		"[seat]\n\nminimum_teir = 'independent'":       ":3: seat.minimum_teir is not a setting; did you mean seat.minimum_tier?",
		"[sear]\navoid = []":                           ":1: sear is not a setting; did you mean seat?",
		"context = 4096":                               ":1: context is not a setting; did you mean assembly.context?",
		"[ollama]\ncontext = 4096":                     ":2: ollama.context is not a setting; did you mean assembly.context?",
		"[assembly]\nbudget = '1h'":                    ":2: assembly.budget is not a setting; did you mean assembly.time_budget?",
		"[machine]\nzzzzzzzz = 1":                      ":2: machine.zzzzzzzz is not a setting; the keys there are ram, vram",
		"[seat]\nmodel = 'qwen3'":                      ":2: seat.model is not a setting: the seat is chosen afresh",
		"[seat]\nminimum_tier = 'independant'":         `:2: seat.minimum_tier is "independant", and must be one of independent, unverified, in-lineage, rules-only; did you mean "independent"?`,
		"# a\r\n[Assembly]\r\nContext = 5\r\n":         ":3: assembly.context must be at least 2048",
		"\nassembly = {context = 5}":                   ":2: assembly.context must be at least 2048",
		"[assembly]\ncontext = '8k'":                   ":2: assembly.context must be a whole number",
		"[seat]\navoid = 'anthropic'":                  ":2: seat.avoid must be a list",
		"[seat]\navoid = [\n'qwen',\n3,\n]":            ":4: seat.avoid must be a list of text",
		"[seat]\navoid = ['qwen']\nAvoid = ['meta']":   ":3: seat.Avoid was set on line 2 already",
		"[assembly]\ncontext = 8,192":                  "assembly.context must be a whole number, in digits only",
		"[notify]\ndesktop = False":                    "notify.desktop must be true or false, in lower case",
		"seat = {avoid = ['qwen'], Avoid = ['meta']}":  ":1: seat.Avoid was set on line 1 already",
		"assembly = {time_budget = 60}":                ":1: assembly.time_budget",
		"[machine]\nram = true":                        ":2: machine.ram",
		"[providers.box]\nknd = 'openai'":              ":2: providers.box.knd is not a setting; did you mean providers.box.kind?",
		"[lineages]\nhouse = ['its lineage']":          ":2: lineages.house must list lineages",
		"seat = 'qwen3'":                               ":1: seat must be a table",
		"[[seat]]\navoid = []":                         ":1: seat must be a table",
		"[sources]\nkeep_text = '6m'":                  `for months write "6mo"`,
		"[retrospective]\nwindow = '3M'":               `for months write "3mo"`,
		"[assembly]\ntime_budget = 'soon'":             `:2: assembly.time_budget: "soon" is not a length of time`,
		"[assembly]\ntime_budget = 60":                 `:2: assembly.time_budget`,
		"[machine]\nram = 16":                          `:2: machine.ram`,
		"[machine]\nram = '16'":                        `:2: machine.ram: "16" has no unit`,
		"[machine]\nram = '1,5 GB'":                    `:2: machine.ram: "1,5 GB" is not a size`,
		"[ollama]\nslots = 0":                          ":2: ollama.slots must be from 1",
		"[ollama]\nhost = 'ftp://box'":                 ":2: ollama.host must be an address",
		"[ollama]\nslots = 1\nslots = 2":               ":3: ollama.slots: ",
		"[lineages]\n'a.b:7b' = []":                    ":2: lineages.a.b:7b must list lineages",
		"[lineages]\nqwen2.5 = ['qwen']":               "a name with a dot in it needs quotes",
		"[lineages]\nhouse:7b = ['qwen']":              "put a key with a colon in quotes",
		"[members]\nmodel = “qwen3”":                   "use straight quotes",
		"[members]\nmodel = qwen3":                     ":2: cannot read `model = qwen3`",
		"[ollama]\nslots = 0\n[assembly]\ncontext = 1": ":4: assembly.context",
	} {
		_, err := loadText(t, text)
		if _, ok := errors.AsType[*InputError](err); !ok || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "settings.toml:") {
			t.Errorf("%q gives\n%v\nwant %s", text, err, want)
		}
	}
}

func TestSettingsAsEditorsSaveThem(t *testing.T) {
	text := "[Seat]\r\nMinimum_Tier = \"Independent\"\r\n[machine]\r\nvram = \"0\"\r\nram = \"1.5 gb\"\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		settings, err := loadText(t, saved)
		if err != nil || settings.Seat.MinimumTier != "independent" || settings.Machine != (Machine{Size{15e8, true}, Size{0, true}}) {
			t.Errorf("%q gives %+v, %v", saved, settings, err)
		}
	}
}

func TestSizesSurviveJSON(t *testing.T) {
	for _, want := range []Machine{{}, {RAM: Size{1<<34 + 1, true}}, {VRAM: Size{0, true}}, {RAM: Size{5, true}}} {
		var got Machine
		text, err := json.Marshal(want)
		if err != nil || json.Unmarshal(text, &got) != nil || got != want {
			t.Errorf("%+v came back from %s as %+v", want, text, got)
		}
	}
}

func TestHostSetting(t *testing.T) {
	for host, want := range map[string]string{
		"box": "http://box:11434", "box:9": "http://box:9", "0.0.0.0": "http://localhost:11434",
		"https://box/ollama": "https://box/ollama", "[::1]": "http://[::1]:11434", "http://[::1]": "http://[::1]",
	} {
		if got, err := (Ollama{Host: host}).URL(); err != nil || got.String() != want {
			t.Errorf("%s gives %v, %v; want %s", host, got, err, want)
		}
	}
}

func TestDefaultFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "settings.toml")
	if wrote, err := WriteDefault(path); !wrote || err != nil {
		t.Fatal(wrote, err)
	}
	settings, err := Load(path)
	got, _ := json.Marshal(settings)
	want, _ := json.Marshal(Default())
	if err != nil || string(got) != string(want) {
		t.Errorf("the file changes the defaults: %s, %v", got, err)
	}

	text, _ := os.ReadFile(path)
	examples := regexp.MustCompile(`(?m)^# (\[.*\]$|("[^"]+"|[\w.-]+) = )`).ReplaceAllString(string(text), "$1")
	if _, err := loadText(t, examples); err != nil {
		t.Errorf("an example in the file is wrong: %v", err)
	}

	if err := os.WriteFile(path, []byte("# mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	wrote, err := WriteDefault(path)
	if text, _ = os.ReadFile(path); wrote || err != nil || string(text) != "# mine" {
		t.Errorf("the user's file became %q (%v, %v)", text, wrote, err)
	}
}
