package hardware

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
)

// A written machine has 20 of 32 GiB free, and whatever else a test gives it.
type written struct {
	os     string
	files  map[string]string
	tools  map[string]string // what each program prints
	env    map[string]string
	cards  []card
	change func(*system)
}

func (w written) probe(ctx context.Context) Reading {
	root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:       33554432 kB\n")}}
	for name, text := range w.files {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	s := system{
		os: w.os, root: root, patience: time.Minute,
		env: func(name string) (string, bool) { value, ok := w.env[name]; return value, ok },
		run: func(_ context.Context, program string, _ ...string) ([]byte, error) {
			if out, ok := w.tools[program]; ok {
				return []byte(out), nil
			}
			return nil, exec.ErrNotFound
		},
		memory: func(context.Context) (*mem.VirtualMemoryStat, error) {
			return &mem.VirtualMemoryStat{Total: 32 * gib, Available: 20 * gib}, nil
		},
		cores: func(context.Context) (int, error) { return 8, nil },
		cards: func(context.Context) ([]card, error) { return w.cards, nil },
	}
	if w.change != nil {
		w.change(&s)
	}
	return s.probe(ctx)
}

// budget writes a reading's free RAM and VRAM in MiB.
func budget(r Reading) string {
	m := r.Machine()
	return fmt.Sprintf("%d %d", m.RAM.Free/mib, m.VRAM.Free/mib) + map[bool]string{true: " unified"}[m.Unified]
}

func smi(lines ...string) map[string]string {
	return map[string]string{"nvidia-smi": strings.Join(lines, "\r\n") + "\r\n"}
}

func radeon(total, used, borrowed int64) map[string]string {
	const dir = "sys/class/drm/card1/device/mem_info_"
	return map[string]string{
		dir + "vram_total": fmt.Sprint(total * gib), dir + "vram_used": fmt.Sprint(used * gib), dir + "gtt_total": fmt.Sprint(borrowed * gib),
	}
}

func TestMachines(t *testing.T) {
	const (
		first  = "0, GPU-aaaa, NVIDIA GeForce RTX 4090, 24564, 1000, 23040, 524, 580.1, 8.9"
		second = "1, GPU-bbbb, NVIDIA GeForce RTX 3060, 12288, 0, 11776, 512, 580.1, 8.6"
		sysctl = "/usr/sbin/sysctl"
	)
	for _, c := range []struct {
		name          string
		machine       written
		want, warning string
	}{
		{"a processor alone", written{}, "20480 0", ""},
		{"one card, on Windows", written{os: "windows", tools: smi(first)}, "20480 22528", ""},
		{"two cards", written{tools: smi(first, second)}, "20480 33792", ""},
		{"one of them visible", written{tools: smi(first, second), env: map[string]string{"CUDA_VISIBLE_DEVICES": "1"}}, "20480 11264", ""},
		{"visible by id", written{tools: smi(first, second), env: map[string]string{"CUDA_VISIBLE_DEVICES": "GPU-aa"}}, "20480 22528", ""},
		{"none visible", written{tools: smi(first), env: map[string]string{"CUDA_VISIBLE_DEVICES": "-1"}}, "20480 0", ""},
		{"one card lost", written{tools: smi("Unable to determine the device handle for GPU0", second)}, "20480 11264", "device handle"},
		{"WSL", written{files: map[string]string{wslTool: ""}, tools: map[string]string{"/" + wslTool: first}}, "20480 22528", ""},
		{"NVIDIA's unified memory", written{tools: smi("0, GPU-c, NVIDIA GB10, [N/A], [N/A], [N/A], [N/A], 580.1, 12.1")}, "20480 20480 unified", ""},
		{"a Jetson", written{tools: smi("0, GPU-d, Orin (nvgpu), 30000, 0, 30000, 0, 540.4, 8.7")}, "20480 20480 unified", ""},
		{"a driver that is down", written{tools: smi("NVIDIA-SMI has failed.")}, "20480 0", "NVIDIA-SMI has failed"},
		{"a card with no driver", written{cards: []card{{"NVIDIA", "at 0000:01:00.0", "nouveau"}}}, "20480 0", "Install its driver"},
		{"AMD", written{files: radeon(24, 2, 16)}, "20480 22016", ""},
		{"AMD on Windows", written{os: "windows", cards: []card{{maker: "AMD", name: "Radeon RX 7900"}}}, "20480 0", "set vram"},
		{"a small integrated GPU", written{files: radeon(2, 0, 16), cards: []card{{"AMD", "at 0000:05:00.0", "amdgpu"}}}, "20480 0", ""},
		{"one set up to borrow RAM", written{files: radeon(1, 0, 28)}, "20480 20480 unified", ""},
		{"two makers are not summed", written{files: radeon(16, 0, 16), tools: smi(second)}, "20480 15872", ""},
		{"Apple silicon", written{os: "darwin", tools: map[string]string{sysctl: "Apple M3\n0\n"}}, "20480 20480 unified", ""},
		{"Apple with a limit", written{os: "darwin", tools: map[string]string{sysctl: "Apple M3\n8192\n"}}, "20480 8192 unified", ""},
		{"an idle Apple", written{os: "darwin", tools: map[string]string{sysctl: "Apple M1\n"}, change: func(s *system) {
			s.memory = func(context.Context) (*mem.VirtualMemoryStat, error) {
				return &mem.VirtualMemoryStat{Total: 24 * gib, Available: 20 * gib}, nil
			}
		}}, "20480 16384 unified", ""},
		{"an Intel Mac", written{os: "darwin", tools: map[string]string{sysctl: "Intel(R) Core(TM) i7\n"}}, "20480 0", ""},
		{"a cgroup 2 limit on an ancestor", written{files: map[string]string{
			"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/b/memory.max": "max",
			"sys/fs/cgroup/a/memory.max": fmt.Sprint(8 * gib), "sys/fs/cgroup/a/memory.current": fmt.Sprint(5 * gib),
			"sys/fs/cgroup/a/memory.stat": fmt.Sprint("active_file 7\ninactive_file ", 2*gib),
		}}, "5120 0", ""},
		{"a cgroup 1 container", written{files: map[string]string{
			"proc/self/cgroup": "4:memory:/docker/f00\n0::/", "sys/fs/cgroup/memory/memory.limit_in_bytes": fmt.Sprint(4 * gib),
			"sys/fs/cgroup/memory/memory.usage_in_bytes": fmt.Sprint(2 * gib), "sys/fs/cgroup/memory/memory.stat": fmt.Sprint("total_inactive_file ", gib),
		}}, "3072 0", ""},
		{"a cgroup 1 with no limit", written{files: map[string]string{
			"proc/self/cgroup": "4:memory:/", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
		}}, "20480 0", ""},
		{"ghw fails", written{tools: smi(first), change: func(s *system) {
			s.cards = func(context.Context) ([]card, error) { return nil, errors.New("no bus") }
		}}, "20480 22528", ""},
	} {
		reading := c.machine.probe(t.Context())
		warnings := strings.Join(reading.Warnings, "\n")
		if got := budget(reading); got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %s with %q, want %s with %q", c.name, got, warnings, c.want, c.warning)
		}
	}
}

func TestAHungProbeCostsAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		reading := written{files: radeon(24, 2, 16), change: func(s *system) {
			s.run = func(context.Context, string, ...string) ([]byte, error) { <-stuck; return nil, nil }
		}}.probe(t.Context())
		if budget(reading) != "20480 22016" || len(reading.Warnings) != 1 || !strings.Contains(reading.Warnings[0], "NVIDIA cards: no answer") {
			t.Errorf("%+v", reading)
		}
	})
}

func TestUnreadableRAMLeavesTheMachineUnknown(t *testing.T) {
	reading := written{change: func(s *system) {
		s.memory = func(context.Context) (*mem.VirtualMemoryStat, error) { return nil, errors.New("no /proc") }
	}}.probe(t.Context())
	if !reading.Machine().Unknown || len(reading.Warnings) != 1 {
		t.Errorf("%+v", reading)
	}
}

func TestADataCentreCardLosesWhatItsDriverReserves(t *testing.T) {
	reading := written{tools: smi("0, GPU-1, NVIDIA A100-SXM4-40GB, 40960, 10000, 30400, 560, 550.54.15, 8.0")}.probe(t.Context())
	if got := budget(reading); got != "20480 29888" || reading.GPUs[0].Name != "NVIDIA A100-SXM4-40GB" || reading.GPUs[0].VRAMTotal != 40960*mib {
		t.Errorf("%s, %+v", got, reading)
	}
}

func TestRecordedH100(t *testing.T) {
	for name, want := range map[string]string{"idle": "20480 80567", "busy": "20480 18601"} {
		out, err := os.ReadFile("../../../shared/selector/hardware/h100-" + name + ".csv")
		if err != nil {
			t.Skipf("the outside readings are absent: %v", err)
		}
		reading := written{tools: map[string]string{"nvidia-smi": string(out)}}.probe(t.Context())
		if got := budget(reading); got != want || reading.GPUs[0].Name != "NVIDIA H100 80GB HBM3" || reading.GPUs[0].VRAMTotal != 81559*mib {
			t.Errorf("%s: %s, %+v", name, got, reading)
		}
	}
}

func TestThisMachine(t *testing.T) {
	if r := Probe(t.Context()); r.RAMAvailable <= 0 || r.RAMAvailable > r.RAMTotal || r.Cores < 1 {
		t.Errorf("%+v", r)
	}
}
