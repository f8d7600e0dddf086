package assembly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ollama/ollama/api"

	"dissonance/assembly/internal/seating"
)

// Transfer is the progress of a download or a conversion. Total is zero for a step of unknown length.
type Transfer struct {
	Step        string
	Done, Total int64
}

// Pull has Ollama download a model from its registry. Ollama keeps what it has of an unfinished one.
func (m *Models) Pull(ctx context.Context, name string, progress func(Transfer)) error {
	if m.absent != nil {
		return m.absent
	}
	return follow(progress, func(heard func(api.ProgressResponse) error) error {
		return seating.Client(m.server.URL).Pull(ctx, &api.PullRequest{Model: name}, heard)
	})
}

// ModelFiles are the files on this machine that make up a model.
type ModelFiles struct {
	// Digests holds the SHA-256 of each file, in hexadecimal, by its path.
	Digests map[string]string
	// Quantize is the type to convert the weights to. Template, if set, replaces Ollama's guess.
	Quantize, Template string
	Stop               []string
}

// Create hands files to Ollama and has it make a model of them.
func (m *Models) Create(ctx context.Context, name string, files ModelFiles, progress func(Transfer)) error {
	if m.absent != nil {
		return m.absent
	}
	client := seating.Client(m.server.URL)
	request := &api.CreateRequest{Model: name, Files: map[string]string{}, Quantize: files.Quantize, Template: files.Template}
	if len(files.Stop) > 0 {
		request.Parameters = map[string]any{"stop": files.Stop}
	}
	progress(Transfer{Step: "copying into Ollama"})
	for path, digest := range files.Digests {
		request.Files[filepath.Base(path)] = "sha256:" + digest
		if err := upload(ctx, client, path, "sha256:"+digest); err != nil {
			return fmt.Errorf("cannot copy %s into Ollama: %w", filepath.Base(path), err)
		}
	}
	return follow(progress, func(heard func(api.ProgressResponse) error) error {
		return client.Create(ctx, request, heard)
	})
}

func upload(ctx context.Context, client *api.Client, path, digest string) error {
	if held, err := client.HeadBlob(ctx, digest); err != nil || held {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return client.CreateBlob(ctx, digest, file)
}

// follow runs a streamed request to its end. The client returns nil for a stream that just stops.
func follow(progress func(Transfer), request func(heard func(api.ProgressResponse) error) error) error {
	succeeded := false
	err := request(func(p api.ProgressResponse) error {
		succeeded = p.Status == "success"
		if !succeeded {
			progress(Transfer{Step: p.Status, Done: p.Completed, Total: p.Total})
		}
		return nil
	})
	if err == nil && !succeeded {
		return errors.New("the server stopped before it had finished")
	}
	return err
}
