package ondemand

import (
	"strings"
	"testing"
)

func TestOnlyTheAuthorIsHiddenAndTheReportSaysSo(t *testing.T) {
	const diff = "diff --git a/a.py b/a.py\n@@ -1,2 +1,8 @@\n class Reply:\n+model: Wren\n+author: Wren\n-from: str\n+open = <think>\n+drop_all()\n+shut = </think>\n"
	for _, c := range []struct{ text, want, note string }{
		{diff, diff, ""},
		{"Author: Wren Ash\n\n    Wren adds it.\n    Signed-off-by: Wren Ash\n" + diff + "+# Author: Wren Ash\n+save()", "the author adds it.\n" + diff + "+save()", "3 bylines, 1 mention of a name."},
		{"By Wren\n```yaml\nmodel: Wren\n```\nWren agrees.", "```yaml\nmodel: Wren\n```\nthe author agrees.", "1 byline, 1 mention of a name."},
		{"+send({\n+from: Shop,\n+  owner: Shop\n+})\nShop is told.", "+send({\n+from: Shop,\n+  owner: Shop\n+})\nShop is told.", ""},
		{"Cut from `<think>`, keep the rest, and stop at `</think>`.", "Cut from `<think>`, keep the rest, and stop at `</think>`.", ""},
		{"---\nauthor: Wren\n---\n<think>\n```\nx\n```\n</think>\nAsk Wren.", "Ask the author.", "3 lines of front matter, 5 lines of a model's reasoning, 1 mention of a name."},
	} {
		got, hidden := anonymise(c.text)
		if _, note, _ := strings.Cut(hidden.note(), ": "); got != strings.TrimSpace(c.want) || note != c.note {
			t.Errorf("%q became %q, with the note %q; want %q and %q", c.text, got, note, c.want, c.note)
		}
	}
}
