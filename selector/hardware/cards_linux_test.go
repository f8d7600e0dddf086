package hardware

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCardsAreFoundWithoutATableOfNames(t *testing.T) {
	root := t.TempDir()
	t.Setenv("GHW_CHROOT", root)
	for address, alias := range map[string]string{
		"0000:01:00.0": "pci:v000010DEd00002330sv000010DEsd000016C1bc03sc02i00\n", // an NVIDIA 3D controller
		"0000:01:00.1": "pci:v000010DEd000022BAsv000010DEsd000016C1bc04sc03i00\n", // its sound device
	} {
		dir := filepath.Join(root, "sys/bus/pci/devices", address)
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "modalias"), []byte(alias), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if cards, err := listCards(t.Context()); err != nil || !slices.Equal(cards, []card{{maker: "NVIDIA", name: "at 0000:01:00.0"}}) {
		t.Errorf("got %+v, %v", cards, err)
	}
}
