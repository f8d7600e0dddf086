package ingest

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A format is one kind of source file.
type format struct {
	name       string
	recognises func(head) bool
	read       func(*input) error
	// homes and origin are set for the transcripts of an agent harness: the folders that it
	// writes them to, and the working directory that one of them was written in.
	homes  func() []string
	origin func(*input) string
	// sessions is set, in place of origin, where each home is a database. It gives a job for each conversation in one.
	sessions func(ctx context.Context, path string) ([]job, error)
}

// formats lists every format, the more particular before the more general.
func formats() []format {
	return []format{
		sqliteFormat(),
		exportFormat(),
		copilotFormat(),
		vscodeFormat(),
		cursorFormat(),
		openCodeFormat(),
		geminiFormat(),
		codexFormat(),
		claudeFormat(),
		otelFormat(),
		ciFormat(),
		githubFormat(),
		nativeFormat(),
		csvFormat(),
	}
}

// headSize is how much of a file its format is recognised by.
const headSize = 32 << 10

// A head is the start of a file.
type head struct {
	path string
	text []byte
	// keys are those of the first JSON objects in it, at the top or in an array, in lower case.
	keys map[string]bool
}

func newHead(path string, text []byte) head {
	h := head{path: path, text: text, keys: map[string]bool{}}
	// An object at the start of a line is a record, or else the whole document, which the head may cut short.
	const records = 5
	rest := bytes.TrimSpace(text)
	for n := 0; n < records && len(rest) > 0; {
		if rest[0] == '{' || rest[0] == '[' {
			c := cursor{text: bytes.TrimLeft(rest, "[ \t\r\n")}
			c.object(func(key []byte) { h.keys[strings.ToLower(string(bytes.TrimSpace(key)))] = true })
			n++
		}
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return h
}

func (h head) has(keys ...string) bool {
	for _, key := range keys {
		if !h.keys[key] {
			return false
		}
	}
	return true
}

// get is a value of the first record, if the head reaches that far.
func (h head) get(path string) gjson.Result { return gjson.GetBytes(h.text, path) }

// hasEvents reports whether the records have a time and a kind, whatever other fields they share with another format.
func (h head) hasEvents() bool { return h.has("kind") && namesEvent(slices.Collect(maps.Keys(h.keys))) }

func recognise(h head) *format {
	for _, f := range formats() {
		if f.recognises(h) {
			return &f
		}
	}
	return nil
}
