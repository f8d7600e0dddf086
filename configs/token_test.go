package configs

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestTokensAreMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	loaded := make([]Tokens, 8)
	var loading sync.WaitGroup
	for i := range loaded {
		loading.Go(func() {
			var err error
			if loaded[i], err = LoadTokens(filepath.Join(dir, "board.db")); err != nil {
				t.Error(err)
			}
		})
	}
	loading.Wait()
	for _, tokens := range loaded {
		if tokens != loaded[0] || tokens.Agent == tokens.Owner {
			t.Fatalf("the tokens are %v", loaded)
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil || len(files) != 2 {
		t.Fatalf("the folder holds %v (%v)", files, err)
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s is %v (%v)", file.Name(), info.Mode(), err)
		}
	}
}

func TestWeakTokensAreRefused(t *testing.T) {
	for _, text := range []string{"", "\n", "short", strings.Repeat("two words ", 5), strings.Repeat("same", 10)} {
		board := filepath.Join(t.TempDir(), "board.db")
		if err := errors.Join(os.WriteFile(board+".agent-token", []byte(text), 0o600), os.WriteFile(board+".owner-token", []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		_, err := LoadTokens(board)
		if _, ok := errors.AsType[*InputError](err); !ok || !strings.Contains(err.Error(), "delete") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
