// Package hardware reads how much RAM and GPU memory is free.
//
// A probe that fails or hangs costs a warning in the [Reading], never an error.
package hardware

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"dissonance/selector"
)

const (
	mib = 1 << 20
	gib = 1 << 30
	// cardReserve is what Ollama leaves free on each card.
	cardReserve = gib / 2
)

// Reading is the machine at one moment. Sizes are in bytes.
type Reading struct {
	RAMTotal     int64    `json:"ram_total"`
	RAMAvailable int64    `json:"ram_available"`
	Cores        int      `json:"cores"`
	GPUs         []GPU    `json:"gpus"`
	Warnings     []string `json:"warnings,omitempty"`
}

// GPU is one card that models could run on.
type GPU struct {
	Name      string `json:"name"`
	Maker     string `json:"maker,omitempty"`
	VRAMTotal int64  `json:"vram_total"`
	VRAMFree  int64  `json:"vram_free"`
	// Unified is set where the card's memory is a part of RAM.
	Unified bool `json:"unified,omitempty"`
}

// A system is what the probes read, so that tests can stand in for any machine.
type system struct {
	os       string
	root     fs.FS
	env      func(name string) (string, bool)
	run      func(ctx context.Context, program string, args ...string) ([]byte, error)
	memory   func(context.Context) (*mem.VirtualMemoryStat, error)
	cores    func(context.Context) (int, error)
	cards    func(context.Context) ([]card, error)
	patience time.Duration
}

// Probe reads this machine.
func Probe(ctx context.Context) Reading {
	return system{
		os: runtime.GOOS, root: os.DirFS("/"), env: os.LookupEnv, run: run,
		memory: mem.VirtualMemoryWithContext, cores: usableCores, cards: listCards, patience: 4 * time.Second,
	}.probe(ctx)
}

func run(ctx context.Context, program string, args ...string) ([]byte, error) {
	return exec.CommandContext(ctx, program, args...).Output()
}

// usableCores counts physical cores, as Ollama does, within the affinity and the cgroup's quota.
func usableCores(ctx context.Context) (int, error) {
	cores := runtime.GOMAXPROCS(0)
	if physical, err := cpu.CountsWithContext(ctx, false); err == nil && physical > 0 {
		cores = min(cores, physical)
	}
	return cores, nil
}

func (s system) probe(ctx context.Context) Reading {
	var (
		r       Reading
		ram     selector.Memory
		found   [3][]GPU
		cards   []card
		failed  [5]error
		waiting sync.WaitGroup
	)
	waiting.Go(func() { ram, failed[0] = within(ctx, s.patience, "free memory", s.ram) })
	waiting.Go(func() { r.Cores, failed[1] = within(ctx, s.patience, "the processor", s.cores) })
	waiting.Go(func() { found[0], failed[2] = within(ctx, s.patience, "NVIDIA cards", s.nvidia) })
	waiting.Go(func() { found[1], failed[3] = within(ctx, s.patience, "AMD cards", s.amd) })
	waiting.Go(func() { found[2], failed[4] = within(ctx, s.patience, "the Apple GPU", s.apple) })
	// The list of cards only adds a hint, so its failure is not worth a warning.
	waiting.Go(func() { cards, _ = within(ctx, s.patience, "the list of cards", s.cards) })
	waiting.Wait()

	r.RAMTotal, r.RAMAvailable = ram.Total, ram.Free
	r.GPUs = append([]GPU{}, slices.Concat(found[:]...)...)
	for i := range r.GPUs {
		r.GPUs[i].share(ram)
	}
	for _, err := range failed {
		if err != nil {
			r.Warnings = append(r.Warnings, err.Error()+".")
		}
	}
	if len(r.GPUs) == 0 && len(r.Warnings) == 0 {
		r.Warnings = unusable(cards)
	}
	return r
}

// within gives up on a probe after patience, even one that is stuck in a driver and ignores its context.
func within[T any](ctx context.Context, patience time.Duration, subject string, probe func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := probe(ctx)
		done <- result{value, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		r.err = fmt.Errorf("no answer in %s", patience)
	}
	if r.err != nil {
		return r.value, fmt.Errorf("Could not read %s: %w", subject, r.err) //nolint:staticcheck // a sentence for the report
	}
	return r.value, nil
}

// share sizes a unified GPU from RAM, within its own limit if it has one.
func (g *GPU) share(ram selector.Memory) {
	if !g.Unified {
		return
	}
	switch {
	case g.VRAMTotal > 0:
		g.VRAMTotal = min(g.VRAMTotal, ram.Total)
	case g.Maker == "apple":
		g.VRAMTotal = ram.Total * 2 / 3
	default:
		g.VRAMTotal = ram.Total
	}
	g.VRAMFree = min(g.VRAMTotal, ram.Free)
}

// Machine is the reading as a budget. One model can span the cards of one maker only, so the
// maker with the most free memory counts. A card with its own memory goes before a unified one.
func (r Reading) Machine() selector.Machine {
	machine := selector.Machine{
		RAM: selector.Memory{Free: r.RAMAvailable, Total: r.RAMTotal}, Cores: r.Cores, Unknown: r.RAMTotal == 0,
	}
	pools := map[string]selector.Memory{}
	for _, gpu := range r.GPUs {
		if gpu.Unified {
			continue
		}
		pool := pools[gpu.Maker]
		pool.Free += max(0, gpu.VRAMFree-cardReserve)
		pool.Total += max(0, gpu.VRAMTotal-cardReserve)
		pools[gpu.Maker] = pool
		if pool.Free >= machine.VRAM.Free {
			machine.VRAM = pool
		}
	}
	if i := slices.IndexFunc(r.GPUs, func(g GPU) bool { return g.Unified }); i >= 0 && len(pools) == 0 {
		machine.VRAM, machine.Unified = selector.Memory{Free: r.GPUs[i].VRAMFree, Total: r.GPUs[i].VRAMTotal}, true
	}
	return machine
}
