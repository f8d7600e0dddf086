package hardware

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"dissonance/selector"
)

// A controller names the memory files of one version of cgroups.
type controller struct{ mount, limit, usage, reclaimable string }

// ram is the system's memory, lowered to the tightest cgroup limit above this process.
func (s system) ram(ctx context.Context) (selector.Memory, error) {
	stat, err := s.memory(ctx)
	if err != nil {
		return selector.Memory{}, err
	}
	ram := selector.Memory{Free: int64(stat.Available), Total: int64(stat.Total)}
	for line := range strings.Lines(s.text("proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			ram = s.limit(ram, fields[2], controller{"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"})
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			ram = s.limit(ram, fields[2], controller{
				"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file",
			})
		}
	}
	return ram, nil
}

// limit applies the limits of a group and its ancestors. In a container only the root may be visible.
func (s system) limit(ram selector.Memory, group string, c controller) selector.Memory {
	for group = path.Clean("/" + group); ; group = path.Dir(group) {
		dir := path.Join(c.mount, group)
		if limit := s.number(path.Join(dir, c.limit)); limit > 0 && limit < 1<<60 { // version 1 writes no limit as 2^63
			used := s.number(path.Join(dir, c.usage)) - s.statistic(path.Join(dir, "memory.stat"), c.reclaimable)
			ram.Total, ram.Free = min(ram.Total, limit), min(ram.Free, max(0, limit-max(0, used)))
		}
		if group == "/" {
			return ram
		}
	}
}

// text reads a kernel file. One that is absent, as on any other system than Linux, is empty.
func (s system) text(name string) string {
	text, _ := fs.ReadFile(s.root, name)
	return strings.TrimSpace(string(text))
}

func (s system) number(name string) int64 { return integer(s.text(name)) }

func (s system) statistic(name, key string) int64 {
	for line := range strings.Lines(s.text(name)) {
		if value, ok := strings.CutPrefix(line, key+" "); ok {
			return integer(strings.TrimSuffix(strings.TrimSpace(value), "kB"))
		}
	}
	return 0
}

// integer is zero for what is not a number, such as "max" or "[N/A]".
func integer(text string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n
}
