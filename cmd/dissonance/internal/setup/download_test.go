package setup

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDownloadFaults(t *testing.T) {
	const text = "hello\n"
	file := hubFile{Path: "config.json", Size: int64(len(text)), ID: "ce013625030ba8dba906f756967f9e9ca394464a"} // git's hash of it
	for _, c := range []struct {
		name    string
		serve   func(try int, w http.ResponseWriter, r *http.Request)
		failure string
	}{
		{"cut off, then resumed", func(try int, w http.ResponseWriter, r *http.Request) {
			if try == 1 {
				fmt.Fprint(w, text[:2])
			} else if r.Header.Get("Range") == "bytes=2-" {
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
			}
		}, ""},
		{"a server that ignores ranges", func(try int, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text[:try]) }, ""},
		{"other bytes", func(_ int, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "jello\n") }, "checksum"},
		{"a hub that is down", func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, "502"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tries := 0
			hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { tries++; c.serve(tries, w, r) }))
			defer hub.Close()
			t.Setenv("HF_ENDPOINT", hub.URL)
			digest, err := download(t.Context(), "a/b", file, filepath.Join(t.TempDir(), "file"), func(int64) {})
			if c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) ||
				c.failure == "" && digest != fmt.Sprintf("%x", sha256.Sum256([]byte(text))) {
				t.Errorf("got %q, %v", digest, err)
			}
		})
	}
}

func TestWhichOllamaConvertsSafetensors(t *testing.T) {
	for version, want := range map[string]bool{"0.9.6": true, "0.24.0-rc1": true, "0.34.0": true, "0.34.1": false, "0.40.4": false, "1.0.0": false, "0.0.0": false} {
		if converts(version) != want {
			t.Errorf("%s: want %t", version, want)
		}
	}
}
