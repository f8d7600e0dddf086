// Package setup gets the models that suit a machine, and checks that everything works.
// It is the only code that downloads a model, and it does so only with consent.
package setup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ollama/ollama/envconfig"
	"github.com/shirou/gopsutil/v4/disk"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/selector"
)

const (
	// spare is the disk that downloads leave free.
	spare = 1 << 30
	// serviceModels is where the service that Ollama's Linux installer sets up keeps its models.
	serviceModels = "/usr/share/ollama/.ollama/models"
)

// HubSeat is a small model on Hugging Face that can tell true cases from false ones.
const HubSeat = "ibm-granite/granite-3.3-2b-instruct"

// Download is one model to get.
type Download struct {
	Model    string   `json:"model"`
	Lineages []string `json:"lineages"`
	// Role is "seat" or "members" for a proposed model, and empty for one that the user named.
	Role string `json:"role,omitempty"`
	From string `json:"from"`
	Size int64  `json:"size_bytes"`

	hub *hubModel
}

// Plan says what to download: the Hugging Face model that fromHub names,
// or else catalogue models for the places that are empty.
func Plan(ctx context.Context, models *assembly.Models, team []selector.Use, fromHub string) ([]Download, error) {
	if _, err := models.Host(); err != nil {
		return nil, err
	}
	roster, err := models.Roster(ctx, team)
	switch {
	case err != nil:
		return nil, err
	case fromHub != "":
		return planImport(ctx, roster, fromHub)
	default:
		return propose(ctx, roster)
	}
}

func propose(ctx context.Context, roster assembly.Roster) ([]Download, error) {
	dir := modelsDir(roster.Ollama)
	free := freeDisk(ctx, dir)
	downloads := []Download{}
	seat, members := roster.Propose(free - spare)
	if seat != nil {
		downloads = append(downloads, pull(*seat, "seat"))
	}
	if members != nil {
		downloads = append(downloads, pull(*members, "members"))
	}
	if len(downloads) > 0 || roster.Seat.Model != "" {
		return downloads, nil
	}
	if seat, _ = roster.Propose(math.MaxInt64); seat != nil {
		return nil, fmt.Errorf("only %s is free on the disk of %s, too little for any model; make room, or move Ollama's models with OLLAMA_MODELS",
			selector.Bytes(free), dir)
	}
	return nil, errors.New("there is no model to propose. " + roster.Hint())
}

func pull(c selector.Candidate, role string) Download {
	return Download{Model: c.Model, Lineages: c.Lineages, Role: role, From: "Ollama's registry", Size: c.Size}
}

// planImport checks that the disk has room. There is nothing to get if the model is installed.
func planImport(ctx context.Context, roster assembly.Roster, name string) ([]Download, error) {
	match := hubName.FindStringSubmatch(strings.TrimSpace(name))
	if match != nil && slices.ContainsFunc(roster.Candidates, func(c selector.Candidate) bool { return selector.SameName(c.Model, strings.ToLower(match[1])) }) {
		return []Download{}, nil
	}
	model, err := chooseOnHub(ctx, name, roster.Ollama.Version)
	if err != nil {
		return nil, err
	}
	for _, dir := range []string{configs.CachePath(), modelsDir(roster.Ollama)} {
		if free := freeDisk(ctx, dir); free-spare < model.room() {
			return nil, fmt.Errorf("importing %s takes %s of disk for a while, and %s has %s free; make room, or name a smaller model",
				model.repository, selector.Bytes(model.room()+spare), dir, selector.Bytes(free))
		}
	}
	from := "Hugging Face"
	if model.named != "" {
		from += ", as " + model.repository
	}
	lineages := selector.Resolve(model.repository, nil).Lineages
	return []Download{{Model: model.tag(), Lineages: lineages, From: from, Size: model.size(), hub: &model}}, nil
}

// Get downloads the model into Ollama.
func (d Download) Get(ctx context.Context, models *assembly.Models, progress func(assembly.Transfer)) error {
	if d.hub != nil {
		return d.hub.fetch(ctx, models, progress)
	}
	if err := models.Pull(ctx, d.Model, progress); err != nil {
		return fmt.Errorf("cannot pull %s: %w\nIf Ollama's registry is out of reach, "+
			"try `dissonance setup --from-hub %s`", d.Model, err, HubSeat)
	}
	return nil
}

// modelsDir is where the server most likely keeps its models: its API does not say.
// It is empty for a server on another machine.
func modelsDir(host *assembly.ModelHost) string {
	if !host.Local {
		return ""
	}
	if _, err := os.Stat(serviceModels); !os.IsNotExist(err) && !host.Private && os.Getenv("OLLAMA_MODELS") == "" {
		return serviceModels
	}
	return envconfig.Models()
}

// freeDisk is the room on the disk that holds dir, or will. Where that cannot be seen there is no limit.
func freeDisk(ctx context.Context, dir string) int64 {
	for dir != "" {
		if usage, err := disk.UsageWithContext(ctx, dir); err == nil {
			return int64(usage.Free)
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return math.MaxInt64
}
