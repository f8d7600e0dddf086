package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// thinker scripts a model that needs 2,500 tokens to think before any answer that is not begun for it.
func thinker(c chat) string {
	begun := c.Request.Get("messages.@reverse.0.role").Str == "assistant"
	if c.Model != "smollm2:1.7b" && !begun && c.Request.Get("options.num_predict").Int() < 2500+100 {
		return "THINK"
	}
	if c.OneToken {
		return seated("tests")(c)
	}
	return c.Reply("quote", `"Drop the old table"`)
}

func TestAModelThatMustThinkGetsRoomAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gpt-oss:2b 2.5 gptoss thinks\nsmollm2:1.7b 1.7 llama\n").naggingWeek()
	w.Settings("[assembly]\ntime_budget = \"1d\"")
	w.Ollama.Script(thinker)
	r := w.Convene(0)
	equal(t, "the seat and the cases that it struck", fmt.Sprint(r.Seat.Model, len(r.Packages[0].Struck())), "gpt-oss:2b1")
	w.Run(0, "critique", w.Write("plan.md", signedPlan))
	for _, c := range w.Ollama.Chats() {
		equal(t, "whether "+c.Model+" is sent the lowest level", c.Request.Get("think").Str == "low", c.Model == r.Seat.Model)
		equal(t, "whether a try was cut off", thinker(c) == "THINK", false)
	}
	equal(t, "the kinds of question that it was asked", [2]bool{
		slices.ContainsFunc(w.Ollama.Chats(), func(c chat) bool { return c.OneToken }),
		slices.ContainsFunc(w.Ollama.Chats(), func(c chat) bool { return c.Model == r.Seat.Model && c.Schema.Exists() }),
	}, [2]bool{true, true})
}

func TestAModelThatThinksAnywayIsCutOffOnlyOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "qwen3:4b 2.5 qwen3 thinks\nsmollm2:1.7b 1.7 llama\n").naggingWeek()
	w.Ollama.Script(thinker)
	equal(t, "the cases struck", len(w.Convene(0).Packages[0].Struck()), 1)
	equal(t, "tries cut off", len(slices.DeleteFunc(w.Ollama.Chats(), func(c chat) bool { return thinker(c) != "THINK" })), 1)
}

func TestAHybridThinksOnlyOnItsLastTry(t *testing.T) {
	t.Parallel()
	w := troubled(t, "qwen3:8b 2.5 qwen3 thinks\nsmollm2:1.7b 1.7 llama\n")
	w.Ollama.Script(func(c chat) string {
		if c.Asks("objection") && !c.MayThink {
			return "With thinking off, I ignore the schema."
		}
		return c.Reply()
	})
	w.Convene(0)
	for i, c := range w.Ollama.Chats("objection")[:3] {
		equal(t, fmt.Sprint("thinking, and room for it, on try ", i+1), [2]bool{c.MayThink, c.Request.Get("options.num_predict").Int() > 5000}, [2]bool{i == 2, i == 2})
	}
}

func TestEvidenceGoesOnlyWhereTheUserSaid(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	standIn := w.Write("bin/claude", "#!/bin/sh\ntouch \"$0.ran\"\nexit 1\n")
	w.Env = append(w.Env, "PATH="+filepath.Dir(standIn)+string(os.PathListSeparator)+os.Getenv("PATH"))
	w.Write(filepath.Join(filepath.Base(w.Repo), ".claude", "settings.local.json"), `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`)
	w.Settings("[members]\nmodel = \"claude:\"")
	_, errs := w.Exits(2, "convene", troubledUntil)
	mustContain(t, errs, "CLAUDE_CODE_USE_BEDROCK in", "nothing was sent")
	_, err := os.Stat(standIn + ".ran")
	equal(t, "whether claude was left alone", os.IsNotExist(err), true)

	provider := w.withProvider(remoteMembers)
	provider.once.Do(func() { close(provider.pair) })
	w.Env = append(w.Env, "OPENAI_BASE_URL=https://gateway.example/v1", "OPENAI_API_KEY="+providerKey)
	w.Exits(0, "convene", troubledUntil, "--dry-run") // an address in settings is meant
	w.Settings("[members]\nmodel = \"openai:gpt-5\"")
	_, errs = w.Exits(2, "convene", troubledUntil, "--dry-run")
	mustContain(t, errs, "OPENAI_BASE_URL names another server", "[providers.openai]")
}
