package ingest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
)

// Steps reads a conversation that is under way in the checkout at root, with its subagents' steps. It stores nothing.
func Steps(ctx context.Context, transcript, root string) ([]conversation.Step, error) {
	files := []string{transcript}
	subagents := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	if folder := filepath.Dir(transcript); filepath.Base(folder)+".jsonl" == filepath.Base(transcript) { // as Cursor keeps them
		subagents = filepath.Join(folder, "subagents")
	}
	entries, _ := os.ReadDir(subagents) // most conversations have none
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			files = append(files, filepath.Join(subagents, entry.Name()))
		}
	}
	var parts []conversation.Conversation
	buffer := bufio.NewReaderSize(nil, 1<<20)
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("there is no transcript at %q", file)
		}
		in := &input{Reader: buffer, ctx: ctx, path: file, root: root, keepsText: true, flush: func([]telemetry.Event) {}}
		if err := in.open(func() error { return in.parse(nil) }); err != nil {
			return nil, err
		}
		for _, part := range in.conversations {
			parts = append(parts, conversation.Conversation{Steps: part.Steps}) // a resumed one has several ids
		}
	}
	if whole := conversation.Join(parts); len(whole) > 0 {
		return whole[0].Steps, ctx.Err()
	}
	return nil, fmt.Errorf("%s holds no step of a conversation", transcript)
}
