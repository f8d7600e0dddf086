package seating

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"golang.org/x/sync/errgroup"

	"dissonance/assembly/internal/llm"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

const (
	// askTimeout bounds each question about the inventory. A large header on a slow disk takes seconds.
	askTimeout = 20 * time.Second
	showAtOnce = 8
)

// Client returns a client for managing the models at host.
func Client(host *url.URL) *api.Client { return api.NewClient(host, llm.HTTPClient()) }

// Inventory lists the models at host with their facts, what they hold now, their measured speeds and their auditions.
// A model that the server cannot describe is listed as unreadable.
func Inventory(ctx context.Context, board *blackboard.Board, host *url.URL) ([]selector.Model, error) {
	client := Client(host)
	models, err := list(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot list the models of Ollama at %s: %w; run `dissonance doctor`", host.Redacted(), err)
	}
	known, err := knownFacts(ctx, board)
	if err != nil {
		return nil, err
	}
	speeds, err := measuredSpeeds(ctx, board, time.Now())
	if err != nil {
		return nil, err
	}
	auditioned, err := auditions(ctx, board)
	if err != nil {
		return nil, err
	}
	var shows errgroup.Group
	shows.SetLimit(showAtOnce)
	for i := range models {
		model := &models[i]
		facts, ok := known[model.Digest]
		model.Facts, model.Measured, model.Audition = facts, speeds[SpeedKey(host, model.Digest)], auditioned[auditionKey(model.Digest)]
		if !ok && !model.Cloud { // Ollama would pass a question about a stub on to the cloud
			shows.Go(func() error { describe(ctx, client, model); return ctx.Err() })
		}
	}
	if err := shows.Wait(); err != nil {
		return nil, err
	}
	return models, keepFacts(ctx, board, slices.DeleteFunc(slices.Clone(models), func(m selector.Model) bool {
		_, kept := known[m.Digest]
		return kept || m.Cloud || m.Unreadable != "" || m.Digest == ""
	}))
}

func list(ctx context.Context, client *api.Client) ([]selector.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	tags, err := client.List(ctx)
	if err != nil {
		return nil, err
	}
	loaded := map[string]selector.Residence{}
	if running, err := client.ListRunning(ctx); err == nil { // without it, loaded models only go uncredited
		for _, model := range running.Models {
			loaded[model.Name] = selector.Residence{Bytes: model.Size, OnGPU: model.SizeVRAM, Context: model.ContextLength}
		}
	}
	models := make([]selector.Model, len(tags.Models))
	for i, tag := range tags.Models {
		name := strings.ToLower(tag.Name)
		models[i] = selector.Model{
			Name: tag.Name, Digest: tag.Digest, Size: tag.Size, Remote: tag.RemoteModel, Loaded: loaded[tag.Name],
			Cloud: tag.RemoteHost != "" || tag.RemoteModel != "" || strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud"),
		}
	}
	return models, nil
}

// describe fills in a model's facts. Arrays and tensors come only with the whole vocabulary,
// so they are asked for only where the shape needs them.
func describe(ctx context.Context, client *api.Client, model *selector.Model) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	shown, err := client.Show(ctx, &api.ShowRequest{Model: model.Name})
	if err != nil {
		model.Unreadable = err.Error()
		return
	}
	if header(shown.ModelInfo).hidesLayers() || hidesKeyLength(shown) {
		if verbose, err := client.Show(ctx, &api.ShowRequest{Model: model.Name, Verbose: true}); err == nil {
			shown = verbose // otherwise every layer counts in full
		}
	}
	model.Facts = factsOf(shown)
	if shown.RemoteHost != "" || shown.RemoteModel != "" {
		model.Cloud, model.Remote = true, shown.RemoteModel
	} else if len(shown.Capabilities) == 0 {
		model.Unreadable = "it lists no capabilities; upgrade Ollama or pull the model again"
	}
}
