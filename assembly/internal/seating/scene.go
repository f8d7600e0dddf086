package seating

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/selector"
	"dissonance/selector/hardware"
	"dissonance/telemetry/blackboard"
)

// Scene is a situation as it was observed.
type Scene struct {
	selector.Situation
	// Hardware is the probe's reading, with the sizes that settings replace.
	Hardware hardware.Reading
	// Notes are warnings about what could not be seen.
	Notes []string

	members configs.Members
}

// Observe probes the machine and takes the inventory. A nil host has no models.
func Observe(ctx context.Context, board *blackboard.Board, settings configs.Settings, host *url.URL, team []selector.Use) (Scene, error) {
	if err := CheckSettings(settings); err != nil {
		return Scene{}, err
	}
	probed := make(chan hardware.Reading, 1)
	if host == nil || IsLocal(host) {
		go func() { probed <- hardware.Probe(ctx) }()
	} else {
		probed <- unseen()
	}
	scene := Scene{members: settings.Members, Situation: selector.Situation{
		Team: team, Avoid: slices.Clone(settings.Seat.Avoid), Named: settings.Lineages,
		Load:        selector.Load{Context: settings.Assembly.Context, Slots: settings.Ollama.Slots, KVType: settings.Ollama.KVType},
		MinimumTier: selector.Tier(settings.Seat.MinimumTier), TimeBudget: time.Duration(settings.Assembly.TimeBudget),
	}}
	scene.Member, scene.RemoteMember = Member(settings, settings.Members.Model)
	if host != nil {
		var err error
		if scene.Installed, err = Inventory(ctx, board, host); err != nil {
			return Scene{}, err
		}
	}
	scene.measure(<-probed, settings.Machine)
	scene.Notes = append(scene.Notes, likelySlips(settings.Lineages)...)
	return scene, ctx.Err()
}

// unseen is the reading of a host that cannot be probed: no memory, and a usual processor.
func unseen() hardware.Reading { return hardware.Reading{GPUs: []hardware.GPU{}, Cores: 8} }

// measure sets the machine from a reading and from the sizes that the user stated.
func (s *Scene) measure(reading hardware.Reading, stated configs.Machine) {
	s.Hardware, s.Machine, s.Notes = reading, reading.Machine(), reading.Warnings
	if ram, ok := stated.RAM.Bytes(); ok {
		s.Machine.RAM, s.Machine.Unknown = selector.Memory{Free: ram, Total: ram, Stated: true}, false
		s.Hardware.RAMAvailable, s.Hardware.RAMTotal = ram, max(ram, reading.RAMTotal)
	}
	if vram, ok := stated.VRAM.Bytes(); ok {
		s.Machine.VRAM, s.Machine.Unknown = selector.Memory{Free: vram, Total: vram, Stated: true}, false
		s.Hardware.GPUs = []hardware.GPU{}
		if vram > 0 {
			s.Hardware.GPUs = []hardware.GPU{{Name: "as stated", VRAMTotal: vram, VRAMFree: vram, Unified: s.Machine.Unified}}
		}
	}
	if s.Machine.Unknown {
		s.Notes = append(s.Notes, "The memory of Ollama's machine cannot be seen from here, so every model is taken to fit. "+
			"Set ram and vram under [machine] in settings to what it has free.")
	}
}

// IsLocal reports whether host is this machine, by its name or by any of its addresses.
func IsLocal(host *url.URL) bool {
	name := strings.ToLower(host.Hostname())
	ip := net.ParseIP(name)
	if own, _ := os.Hostname(); name == "localhost" || strings.EqualFold(name, own) || ip.IsLoopback() {
		return true
	}
	addresses, _ := net.InterfaceAddrs() // with none, the host counts as another machine
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}

// Member splits a model setting into an installed model's name, or the name that tells a remote one's lineage.
// Any server may speak a maker's protocol, so only the model counts. An agent's own client, or Anthropic's own API, runs its maker's models.
func Member(settings configs.Settings, setting string) (installed, remote string) {
	switch provider, model, ok := settings.ProviderOf(setting); {
	case !ok:
		return strings.TrimSpace(setting), ""
	case provider.IsCommand() || provider.Where() == "api.anthropic.com":
		return "", provider.Kind + ":" + model
	default:
		return "", model
	}
}

// CheckMember returns an input error if the model that settings name for the members cannot play them.
func (s Scene) CheckMember() error {
	if s.Member == "" {
		return nil
	}
	var names []string
	for _, model := range s.Installed {
		names = append(names, model.Name)
		switch {
		case !selector.SameName(model.Name, s.Member):
		case !model.Chat && !model.Cloud && model.Unreadable == "":
			return s.members.Refuse("which is not a chat model; name another or remove the setting")
		default:
			return nil
		}
	}
	return s.members.Refuse("which is not installed: pull it with Ollama or remove the setting" + configs.Guess(s.Member, names))
}

// CheckSettings returns an input error for a lineage to avoid that no model could have.
func CheckSettings(settings configs.Settings) error {
	return settings.Seat.CheckAvoid(func(lineage string) error { return CheckLineage(lineage, settings.Lineages) })
}

// CheckLineage refuses a lineage that no model could have: a slip there would avoid nothing, in silence.
func CheckLineage(lineage string, named map[string][]string) error {
	known := selector.KnownLineages()
	for _, lineages := range named {
		known = append(known, selector.Lineages(lineages...)...)
	}
	if slices.Contains(known, selector.Lineages(lineage)[0]) {
		return nil
	}
	return fmt.Errorf("%q is no built-in lineage, and none under [lineages]%s", lineage, configs.Guess(lineage, known))
}

// likelySlips warns of a lineage of the user's own that is nearly a built-in one: misspelt, it would count as foreign.
func likelySlips(named map[string][]string) (notes []string) {
	for _, model := range slices.Sorted(maps.Keys(named)) {
		for _, lineage := range named[model] {
			if guess := configs.Guess(lineage, selector.KnownLineages()); guess != "" && CheckLineage(lineage, nil) != nil {
				notes = append(notes, fmt.Sprintf("Settings give %s the lineage %q, which counts as one of its own%s", model, lineage, guess))
			}
		}
	}
	return notes
}
