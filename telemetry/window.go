package telemetry

import (
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// Window is the half-open period [Since, Until).
type Window struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// EarlierWindows is the number of windows before a retrospective's own that its signals are compared with.
const EarlierWindows = detect.EarlierWindows

// Back is the window of the same length that lies n windows earlier.
func (w Window) Back(n int) Window { return Window(history.Window(w).Back(n)) }

// Contains reports whether t is in the window.
func (w Window) Contains(t time.Time) bool { return history.Window(w).Contains(t) }

// WindowUpTo is the window of a length that ends now, rounded up so that what happened a moment ago is inside.
func WindowUpTo(now time.Time, length configs.Duration) Window {
	until := now.UTC().Truncate(time.Second).Add(time.Second)
	return Window{until.Add(-time.Duration(length)), until}
}

// ParseWindow reads the end and the length of a window as a person gives them. Left empty, they are now and the usual length.
func ParseWindow(until, length string, now time.Time, usual configs.Duration) (Window, error) {
	const longest = 3660 * day
	if length != "" && (usual.Set(length) != nil || time.Duration(usual) < time.Second || time.Duration(usual) > longest) {
		return Window{}, configs.Invalidf("the window %.40q is not a length from a second to ten years, such as 7d", length)
	}
	if until == "" {
		return WindowUpTo(now, usual), nil
	}
	end, err := ParseTime(until)
	if err != nil {
		return Window{}, configs.Invalidf("until: %w", err)
	}
	return Window{end.Add(-time.Duration(usual)), end}, nil
}
