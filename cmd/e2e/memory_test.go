//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/encoding/protowire"
)

// memoryCap is on a process's heap and stacks.
const memoryCap = 768 << 20

// cappedWorld skips under the race detector, whose own memory would count.
func cappedWorld(t *testing.T) *world {
	t.Helper()
	if slices.Contains(buildFlags(), "-race") {
		t.Skip("the race detector takes more than the cap")
	}
	w := newWorld(t, "")
	w.Env = []string{"GOMAXPROCS=2"}
	return w
}

// capped runs the command under the cap, and returns all that it prints.
func (w *world) capped(stdin string, args ...string) string {
	w.t.Helper()
	plain := w.Command()
	cmd := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec dissonance "$@"`, memoryCap>>10), "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = plain.Dir, plain.Env, strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput() // a refusal and a crash both exit with 2, and differ in what they print
	return string(out[:min(len(out), 2000)])
}

func (w *world) capProcess(pid int) {
	w.t.Helper()
	if err := unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
		w.t.Fatal(err)
	}
}

func TestWideRecordsAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	const event, tooWide = `{"time":"2026-05-01","kind":"commit",`, "more than the limit of 1,000,000 items"
	many := func(item string) string { return strings.Repeat(item, 16<<20/len(item)) }
	w := cappedWorld(t)
	for name, c := range map[string][2]string{
		"cells.csv":    {"time,kind\n2026-05-01,note" + many(",") + "\n", "cells.csv:2: it has " + tooWide},
		"list.jsonl":   {event + `"files":[` + many(`"",`) + "0]}\n", tooWide},
		"paths.jsonl":  {event + `"files":"` + many("a;") + "\"}\n", tooWide},
		"blocks.jsonl": {`{"type":"user","sessionId":"s","uuid":"u","message":{"content":[` + many("0,") + "0]}}\n", tooWide},
		"time.jsonl":   {`{"kind":"note","time":"` + many("1 ") + " .\"}\n", "is not a time"},
	} {
		mustContain(t, w.capped("", "import", w.Write(name, c[0])), c[1])
	}
}

func TestDeepAndLongInputUnderACap(t *testing.T) {
	t.Parallel()
	w := cappedWorld(t).unrecorded()
	deep := "echo $((" + strings.Repeat("(", 250<<10)
	mustContain(t, w.capped(`{"tool_name":"Bash","tool_input":{"command":"`+deep+`"}}`, "guard"), "denied by the rule unreadable")
	mustContain(t, w.capped(`{"tool_name":"Bash","tool_input":{"command":[`+strings.Repeat(`"",`, 3<<20)+`""]}}`, "guard"), "over the limit of 8 MiB")

	w = cappedWorld(t)
	w.Write("shop/package.json", `{"scripts":{"lint":"`+deep+`"}}`)
	w.Write("shop/AGENTS.md", "Run `npm run lint` before every commit.\n\n"+strings.Repeat("|a", 1900)+"|\n"+strings.Repeat("|-", 1900)+"|\n"+strings.Repeat("|x\n", 4000))
	mustContain(t, w.capped("", "rules"), "1 rule")

	mustContain(t, w.capped("", "retro", "--config", "/dev/zero"), "/dev/zero is over the limit of 256 KiB")
	mustContain(t, w.capped("", "retro", "--config", w.Write("keys.toml", strings.Repeat("k = 1\n", 4000))), "keys.toml:2001: settings may have 2000 keys")
	w.Write("shop/.dissonance.toml", strings.Repeat("[[check]]\nk=1\n", 15_000))
	mustContain(t, w.capped("", "trust", "--yes"), "keep only checks in it")

	connectMCP(t, w).refuses("record_event", `{"kind":"note","files":[`+strings.Repeat(`"",`, 100_000)+`""]}`, "over 100000 keys and values")
}

func TestTheDaemonOutlivesWideBodiesUnderACap(t *testing.T) {
	t.Parallel()
	w := cappedWorld(t)
	agent, _ := w.serveAPI()
	w.capProcess(agent.cmd.Process.Pid)
	within := func(field protowire.Number, message []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), message)
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := packer.Write(within(1, within(2, bytes.Repeat(within(2, nil), 8_000_000)))); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	agent.Wants(413, "POST /v1/traces", packed.String(), "Content-Type", "application/x-protobuf", "Content-Encoding", "gzip")
	list := strings.Repeat(`"",`, 5<<20) + `""]}`
	mustContain(t, agent.Wants(400, "POST /v1/events", `{"time":"2026-05-01","kind":"commit","files":[`+list).Text, "1,000,000 items")
	mustContain(t, agent.Wants(413, "POST /v1/runs", `{"protocol":"cascade","text":"a","evidence":[`+list).Text, "keys and values")
	equal(t, "the events added afterwards", agent.Wants(200, "POST /v1/events", `{"time":"2026-05-01","kind":"note"}`).Get("added"), "1")
}
