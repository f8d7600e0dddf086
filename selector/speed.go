package selector

import (
	"cmp"
	"fmt"
	"time"
)

// Speed is in tokens a second.
type Speed struct {
	Read  float64 `json:"read"`
	Write float64 `json:"write"`
}

// String is "read/write".
func (s Speed) String() string {
	short := func(rate float64) string {
		if rate < 10 {
			return fmt.Sprintf("%.1f", rate)
		}
		return fmt.Sprintf("%.0f", rate)
	}
	return short(s.Read) + "/" + short(s.Write)
}

// A device reads at a rate set by its arithmetic, in parameters times tokens a second, and writes
// at a rate set by its memory, in bytes of weights a second. These are modest devices of each kind.
type device struct{ arithmetic, bandwidth float64 }

func (m Machine) cpu() device {
	cores := float64(min(max(m.Cores, 1), 32))
	return device{cores * 12e9, min(cores*3.5e9, 40e9)}
}

func (m Machine) gpu() device {
	if m.Unified {
		return device{1e12, 60e9}
	}
	return device{4e12, 150e9}
}

// speed is what was measured, or else an estimate from the model's active size and its placement.
func (m Machine) speed(model Model, onGPU float64) Speed {
	active := 1.0
	if share := model.Shape.ActiveExperts; share > 0 {
		active = 0.05 + 0.95*share // attention and embeddings, about a twentieth, serve every token
	}
	bytes := max(1, active*float64(model.Size))
	parameters := cmp.Or(active*float64(model.Parameters), 2*bytes)
	cpu, gpu := m.cpu(), m.gpu()
	return Speed{
		Read:  cmp.Or(model.Measured.Read, 1/(parameters*(onGPU/gpu.arithmetic+(1-onGPU)/cpu.arithmetic))),
		Write: cmp.Or(model.Measured.Write, 1/(bytes*(onGPU/gpu.bandwidth+(1-onGPU)/cpu.bandwidth))),
	}
}

// From this size, and this many written tokens a second, a model is given room that takes it about twice the time.
const roomyFrom, roomySpeed = 7e9, 8

// A model that always thinks is taken to write so many tokens for each one of its reply: freely, or at its lowest level.
const thinkingFreely, thinkingLeast = 7, 3

// ReplySpeed is how many tokens of reply it gives a second, once any thinking that cannot be turned off is paid for.
func (c Candidate) ReplySpeed() float64 {
	switch {
	case !c.Thinking.Must:
		return c.Speed.Write
	case c.Thinking.Level != "":
		return c.Speed.Write / thinkingLeast
	}
	return c.Speed.Write / thinkingFreely
}

func (c Candidate) seatTime() time.Duration    { return c.timeFor(1500, 400) }
func (c Candidate) membersTime() time.Duration { return c.timeFor(4000, 1500) }

func (c Candidate) timeFor(reads, writes float64) time.Duration {
	seconds := reads/c.Speed.Read + writes/c.ReplySpeed()
	if c.Roomy {
		seconds *= 2
	}
	return time.Duration(min(seconds, 1e9) * float64(time.Second))
}
