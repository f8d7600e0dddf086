package history

import "testing"

func TestAFixIsToldInSeveralLanguages(t *testing.T) {
	for subject, want := range map[string]bool{
		"fix(cart)!: round totals": true, "cart: fix totals": true, "合計の丸めを修正": true, "修复：总价错误": true, "Исправлена сумма": true,
		"Corrige le total": true, "Rundungsfehler behoben": true, "합계 오류 수정": true,
		"Add a prefix to totals": false, "feat: 修正履歴を表示": false, "Fixtures for the cart": false, "": false, "[] ": false, ": ": false,
	} {
		if got := Read(subject).Fixes(); got != want {
			t.Errorf("%q is a fix: %v", subject, got)
		}
	}
}

func TestRoles(t *testing.T) {
	for file, want := range map[string]Role{
		"src/progress.py": Source, "docs/PROGRESS.md": Status, "AGENTS.md": Docs, "src/latest.go": Source, "src/CartTest.java": Test,
		"web/pnpm-lock.yaml": Lock, "src/i18n/index.ts": Source, "src/i18n/de.json": Translation, "api/cart.pb.go": Generated,
		".github/workflows/test.yml": CI, "src/contests/a.rs": Source, "Cargo.toml": Manifest, "tests/snapshots/a.snap": Snapshot,
	} {
		if got := roleOf(file); got != want {
			t.Errorf("%s is %s, want %s", file, got, want)
		}
	}
}

func TestThePartsOfASquashedCommit(t *testing.T) {
	for body, want := range map[string]int{
		"* Add a cart\n\nWhy.\n\n* fix lint\n": 2, "Adds these:\n* a cart\n* a till\n": 0,
		"Squashed commit of the following:\n\ncommit 1\nAuthor: A\nDate:   Monday\n\n    fix lint\n\n    Why.\n": 1,
	} {
		var c Commit
		c.Patch.Body = body
		if len(c.Parts()) != want {
			t.Errorf("%q has the parts %v", body, c.Parts())
		}
	}
}
