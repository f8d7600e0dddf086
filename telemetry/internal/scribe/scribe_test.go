package scribe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"dissonance/telemetry/internal/conversation"
)

// project makes a checkout, named shop, that has a folder of its own name.
func project(t testing.TB) string {
	root := filepath.Join(t.TempDir(), "shop")
	for _, dir := range []string{"README.md", "shop/cart.py", "shop/tax.py", "web/src/app.js", ".worktrees/tax/web/src/app.js"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func kept(root string, write func(*Scribe)) []conversation.Step {
	s := New("test", root)
	write(s)
	return s.Conversations()[0].Steps
}

func TestPathsAreTheProjectsOnAnyMachine(t *testing.T) {
	root := project(t)
	for _, c := range []struct{ dir, paths, want string }{
		{root, root + "/new.py", " new.py"},
		{root + "/web", "src/new.js", "web web/src/new.js"},
		{root + "/.worktrees/tax", "web/src/app.js", " web/src/app.js"},
		{root + "/.worktrees/gone/web", "new.js", "web web/new.js"},
		{"/home/ana/shop", "/home/ana/shop/shop/cart.py", " shop/cart.py"},
		{"/home/ana/shop/shop", "cart.py", "shop shop/cart.py"},
		{"/home/ana/copy", "new.py /home/ana/other/README.md /etc/hosts", " new.py ~/other/README.md /etc/hosts"},
		{"/home/ana/copy/web/src", "new.js", "web/src web/src/new.js"},
		{"/home/ana/copy", "/home/ana/copy-tax/shop/cart.py /home/ana/copy-tax/shop/tax.py", " shop/cart.py shop/tax.py"},
		{"/home/ana/copy", "/home/ana/copy/.claude/worktrees/a/new.py", " new.py"},
		{"/Users/ana", "/Users/ana/code/shop/web/src/app.js ~/.zshrc", "~ web/src/app.js ~/.zshrc"},
		{`c:\Users\Ana Lee\shop\web`, `src\app.js /c/Users/Ana/x`, "web web/src/app.js ~/x"},
	} {
		got := ""
		for _, step := range kept(root, func(s *Scribe) {
			m := Moment{Conversation: "c", Dir: c.dir}
			s.Ran(m, "a", "sh", "ls")
			s.Edited(m, "b", "edit", strings.Fields(c.paths)...)
		}) {
			got += " " + step.Dir + step.Path
		}
		if got[1:] != c.want {
			t.Errorf("%s in %s gave %q, want %q", c.paths, c.dir, got[1:], c.want)
		}
	}
}

func command(root, dir, text string) string {
	return kept("", func(s *Scribe) {
		s.Read(Moment{Conversation: "c", Dir: root}, "a", "ls", "")
		s.Ran(Moment{Conversation: "c", Dir: dir}, "b", "sh", text)
	})[1].Text
}

func TestCommandsMeanWhatTheyDid(t *testing.T) {
	for _, c := range [][3]string{
		{"", "cd @ && go test @/api/... && @/run.sh", "cd . && go test ./api/... && ./run.sh"},
		{"/web/src", "cat @/go.mod @/web/a.js @/web/src/b.js", "cat ../../go.mod ../a.js ./b.js"},
		{"", "cd @/web && cat @/go.mod; cd ..; cat @/go.mod", "cd ./web && cat ../go.mod; cd ..; cat ./go.mod"},
		{"", "(cd web && make) && cat @/go.mod", "(cd web && make) && cat ./go.mod"},
		{"", "cd /tmp && @/bin/shop", "cd /tmp && $PROJECT/bin/shop"},
		{"", "ls @-web ~/shop/a /Users/bo/x src/home/a /tmp/-home-ana-shop", "ls ~/shop-web ./a ~/x src/home/a /tmp/-~-shop"},
		{"", "cat > a <<'EOF' && make\nsecret\nEOF\ngit commit", "cat > a <<'EOF' && make\nEOF\ngit commit"},
		{"", "cat <<-A <<\\B\n\tone\n\tA\ntwo\nB", "cat <<-A <<\\B\nA\nB"},
		{"", "echo $((1<<n))\ncat <<<word\nword", "echo $((1<<n))\ncat <<<word\nword"},
		{"", "@'\nsecret\n'@ | Set-Content a", "@'\n'@ | Set-Content a"},
	} {
		text := strings.NewReplacer("@'", "@'", "'@", "'@", "@", "/home/ana/shop").Replace(c[1])
		if got := command("/home/ana/shop", "/home/ana/shop"+c[0], text); got != c[2] {
			t.Errorf("%q gave %q, want %q", c[1], got, c[2])
		}
	}
	if got := command(`C:\src\shop`, `C:\src\shop\web`, `type C:\src\shop\api\a.go /c/src/shop/b`); got != "type ../api/a.go ../b" {
		t.Errorf("got %q", got)
	}
}

func TestACommandInAnotherCheckoutHasNoKnownBranch(t *testing.T) {
	steps := kept(project(t), func(s *Scribe) {
		m := Moment{Conversation: "c", Dir: "/home/ana/copy", Branch: "main"}
		s.Ran(m, "a", "sh", "cd /home/ana/copy/web && git commit")
		s.Ran(m, "b", "sh", "cd /home/ana/copy-tax && git commit")
		s.Edited(m, "c", "edit", "/home/ana/copy-tax/shop/cart.py", "/home/ana/copy-tax/shop/tax.py")
	})
	if steps[0].Branch != "main" || steps[1].Branch != "" {
		t.Errorf("the branches are %q and %q", steps[0].Branch, steps[1].Branch)
	}
}

func TestCutAndRedactedCommandsStillParse(t *testing.T) {
	for text, end := range map[string]string{
		`git commit -m "` + strings.Repeat(`é $x \" `, 900) + `" && git push`:         `" && git push`,
		"make && for f in " + strings.Repeat("a.go ", 900) + "; do vet $f; done":      "make # …",
		`printf 'user=u\npassword=hunter2hunter2\n' | git credential approve && make`: "&& make",
	} {
		got := command("/src", "/src", text)
		if !parses(got) || !strings.HasSuffix(got, end) || utf8.RuneCountInString(got) > maxCommand || strings.Contains(got, "hunter2") {
			t.Errorf("%.40q gave %q", text, got)
		}
	}
}

func TestTellingLines(t *testing.T) {
	for output, want := range map[string]string{
		"Exit code 1\nok  \tshop/errors\n=== RUN TestTax\n--- FAIL: TestTax\n    tax_test.go:9: got 3\nexit status 1": "--- FAIL: TestTax\ntax_test.go:9: got 3",
		"[lint] \x1b[1mweb/a.js:3:1\x1b[0m: unused x\n  let x\n1 problem":                                             "[lint] web/a.js:3:1: unused x",
		strings.Repeat("compiling\n", 20000) + "FAILED tests/test_tax.py::test_vat":                                   "FAILED tests/test_tax.py::test_vat",
		"usage: shop\nunknown flag: --fast":                                                                           "unknown flag: --fast",
		"one\ntwo\nthree\n---":                                                                                        "two\nthree",
		"Exit code 1":                                                                                                 "Exit code 1",
		"<tool_use_error>String to replace not found.\nString: the file's text</tool_use_error>":                      "String to replace not found.",
	} {
		if got := telling(output); got != want {
			t.Errorf("%.60q gave %q, want %q", output, got, want)
		}
	}
}

func TestOwnWords(t *testing.T) {
	for message, want := range map[string]string{
		"<system-reminder>a</system-reminder> fix it\n<system-reminder>b</system-reminder>": "fix it",
		`see <pasted_content id="1">FAIL</pasted_content id="1">`:                           "see FAIL",
		"<5 is too few":                          "<5 is too few",
		"Implement the following plan:\n# Carts": "",
		"<ide_selection>a</ide_selection>[Request interrupted by user]": "",
	} {
		if got := OwnWords(message); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
}

func TestTextIsRedactedBeforeItIsCut(t *testing.T) {
	secret := "ghp_" + strings.Repeat("x7Kq", 9)
	for n := range 60 {
		for _, step := range kept("", func(s *Scribe) {
			m := Moment{Conversation: "c"}
			s.Said(m, "a", strings.Repeat("é\n", 3000)+secret+" "+strings.Repeat("z", maxReply-n))
			s.Typed(m, "b", strings.Repeat("z", maxMessage-n)+" "+secret)
		}) {
			limit := map[conversation.Kind]int{conversation.Reply: maxReply, conversation.Typed: maxMessage}[step.Kind]
			if strings.Contains(step.Text, "7K") || utf8.RuneCountInString(step.Text) > limit {
				t.Fatalf("got %q", step.Text)
			}
		}
	}
}

func FuzzScribe(f *testing.F) {
	f.Add(`C:\Users\a\shop`, "cd /home/a/shop && cat <<E\nx\nE")
	f.Add("/home/a/shop/.worktrees/1", "(cd ..; ls /home/a/shop/.worktrees/1/)")
	root := project(f)
	f.Fuzz(func(t *testing.T, dir, text string) {
		for _, step := range kept(root, func(s *Scribe) {
			m := Moment{Conversation: "c", Dir: dir}
			s.Said(m, "a", text)
			s.Typed(m, "b", OwnWords(text))
			s.Read(m, "c", "read", text)
			s.Ran(m, "d", "sh", text)
			s.Ended("d", conversation.Failed, text)
		}) {
			if all := step.Text + step.Path + step.Dir + step.Failure; !utf8.ValidString(all) || strings.Contains(all, "\x1b") {
				t.Errorf("got %+v", step)
			}
		}
	})
}
