package hardware

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/jaypipes/ghw"
	"github.com/jaypipes/pcidb"
)

// A card is a graphics device as the operating system lists it, without its memory.
type card struct{ maker, name, driver string }

// listCards asks ghw. On Linux it reads the PCI bus, because a server has no /sys/class/drm,
// and with an empty table of names, because pci.ids is often absent and is slow to parse.
func listCards(context.Context) ([]card, error) {
	var cards []card
	if runtime.GOOS == "windows" {
		info, err := ghw.GPU(ghw.WithDisableWarnings())
		if err != nil {
			return nil, err
		}
		for _, c := range info.GraphicsCards {
			cards = append(cards, card{maker: makerOf(c.DeviceInfo.Vendor.Name), name: c.DeviceInfo.Product.Name})
		}
		return cards, nil
	}
	info, err := ghw.PCI(ghw.WithDisableWarnings(), ghw.WithDisableTopology(), ghw.WithPCIDB(&pcidb.PCIDB{}))
	if err != nil {
		return nil, err
	}
	for _, device := range info.Devices {
		if device.Class.ID == "03" { // display controllers
			cards = append(cards, card{makerOf(device.Vendor.ID), "at " + device.Address, device.Driver})
		}
	}
	return cards, nil
}

// makerOf takes a PCI vendor id or a manufacturer's name.
func makerOf(vendor string) string {
	switch {
	case vendor == "10de" || strings.HasPrefix(vendor, "NVIDIA"):
		return "NVIDIA"
	case vendor == "1002" || strings.HasPrefix(vendor, "Advanced Micro"):
		return "AMD"
	}
	return ""
}

// unusable warns of cards that are there although no probe found a GPU.
// A card under amdgpu was read, and passed over as too small.
func unusable(cards []card) []string {
	var warnings []string
	for _, c := range cards {
		if c.maker != "" && c.driver != "amdgpu" {
			warnings = append(warnings, fmt.Sprintf("The %s card (%s) does not report its memory, so it is not counted. "+
				"Install its driver, or set vram under [machine] in settings.", c.maker, c.name))
		}
	}
	return warnings
}
