package term

import (
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"dissonance/assembly"
	"dissonance/selector"
)

const (
	barCells  = 20
	barRedraw = 100 * time.Millisecond
)

// A DownloadBar shows one model on its way. On a terminal it redraws
// one line; elsewhere it writes a line for each step and each tenth.
type DownloadBar struct {
	screen *Screen
	model  string
	step   string
	tenth  int64
	drawn  time.Time
}

// NewDownloadBar returns a bar for a model.
func NewDownloadBar(screen *Screen, model string) *DownloadBar {
	return &DownloadBar{screen: screen, model: Line(model)}
}

// Show draws the bar if there is something new to see.
func (b *DownloadBar) Show(transfer assembly.Transfer) {
	step, _, _ := strings.Cut(Line(transfer.Step), " sha256:")
	text, tenth := b.model+": "+step, int64(0)
	if transfer.Total > 0 {
		done := min(max(transfer.Done, 0), transfer.Total)
		filled := int(barCells * done / transfer.Total)
		tenth = 10 * done / transfer.Total
		text = fmt.Sprintf("[%s%s] %3d%% of %s  %s", strings.Repeat("=", filled), strings.Repeat(" ", barCells-filled),
			100*done/transfer.Total, selector.Bytes(transfer.Total), text)
	}
	news := step != b.step || tenth != b.tenth
	if !news && time.Since(b.drawn) < barRedraw {
		return
	}
	b.step, b.tenth, b.drawn = step, tenth, time.Now()
	if b.screen.Interactive() {
		width := b.screen.Width() - 1
		_, _ = fmt.Fprint(b.screen.file, "\r", lipgloss.NewStyle().MaxWidth(width).Render(text+strings.Repeat(" ", width)))
	} else if news {
		b.screen.Notef("%s", text)
	}
}

// End leaves the last drawing on a line of its own.
func (b *DownloadBar) End() {
	if b.screen.Interactive() && !b.drawn.IsZero() {
		b.screen.Notef("")
	}
}
