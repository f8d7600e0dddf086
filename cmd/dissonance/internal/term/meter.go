package term

import (
	"fmt"
	"sync"
	"time"

	"charm.land/lipgloss/v2"

	"dissonance/assembly/run"
)

// A Meter shows a run's progress: a line for each finished call and, on a terminal, a live one for the call under way.
type Meter struct {
	screen *Screen
	stop   chan struct{}
	ticker sync.WaitGroup

	mu    sync.Mutex
	live  *run.Progress
	heard time.Time
}

// NewMeter starts a meter, which must be closed.
func NewMeter(screen *Screen) *Meter {
	m := &Meter{screen: screen, stop: make(chan struct{})}
	if screen.Interactive() {
		m.ticker.Go(m.tick)
	}
	return m
}

// tick keeps the clock running while a model reads its prompt and says nothing.
func (m *Meter) tick() {
	for {
		select {
		case <-m.stop:
			return
		case <-time.After(200 * time.Millisecond):
			m.mu.Lock()
			if m.live != nil {
				now := *m.live
				now.Seconds += time.Since(m.heard).Seconds()
				m.erase()
				_, _ = lipgloss.Fprint(m.screen.file, lipgloss.NewStyle().MaxWidth(m.screen.Width()-1).Render(progressLine(now)))
			}
			m.mu.Unlock()
		}
	}
}

// Show takes the latest news of the run.
func (m *Meter) Show(progress run.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live, m.heard = &progress, time.Now()
	if progress.Finished {
		m.live = nil
		m.erase()
		_ = m.screen.Print(progressLine(progress)) // progress that cannot be written is dropped
	}
}

// Close removes the live line.
func (m *Meter) Close() {
	close(m.stop)
	m.ticker.Wait()
	m.erase()
	_ = m.screen.Print("")
}

func (m *Meter) erase() {
	if m.screen.Interactive() {
		_, _ = fmt.Fprint(m.screen.file, "\r\x1b[K")
	}
}

func progressLine(p run.Progress) string {
	line := faint(fmt.Sprintf("%-14s", p.Step)) + " " + Line(p.Detail)
	if p.Model != "" {
		line += faint(fmt.Sprintf(" · %s · %d tokens · %.0fs", Line(p.Model), p.Tokens, p.Seconds))
	}
	if p.Error != "" {
		line += warn(" · did not count: " + Line(p.Error))
	}
	return line
}
