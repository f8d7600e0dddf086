package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"
)

const (
	// nvidiaQuery asks for no more than is read: a driver refuses the whole query over one field that it lacks.
	nvidiaQuery = "--query-gpu=index,uuid,name,memory.total,memory.used,memory.free"
	// wslTool is where WSL keeps nvidia-smi, which is off the PATH of a service.
	wslTool = "usr/lib/wsl/lib/nvidia-smi"
	// leastVRAM tells a card from an integrated GPU, whose few reserved gigabytes are no budget.
	leastVRAM = 3 * gib
)

func (s system) nvidia(ctx context.Context) ([]GPU, error) {
	tool := "nvidia-smi"
	if _, err := fs.Stat(s.root, wslTool); err == nil {
		tool = "/" + wslTool
	}
	out, err := s.run(ctx, tool, nvidiaQuery, "--format=csv,noheader,nounits")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	// One card that has fallen off the bus fails the tool, which still lists the others.
	var gpus []GPU
	var complaint string
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), ", ")
		if len(fields) < 6 {
			complaint = cmp.Or(complaint, strings.TrimRight(strings.TrimSpace(line), "."))
		} else if s.visible(fields[0], fields[1]) {
			gpu := GPU{Name: fields[2], Maker: "nvidia", VRAMTotal: integer(fields[3]) * mib, VRAMFree: integer(fields[5]) * mib}
			gpu.Unified = fields[3] == "[N/A]" || strings.Contains(gpu.Name, "(nvgpu)")
			if !gpu.Unified && gpu.VRAMTotal == 0 {
				complaint = gpu.Name + " has the memory " + fields[3]
				continue
			}
			gpus = append(gpus, gpu)
		}
	}
	if complaint != "" {
		err = fmt.Errorf("nvidia-smi says: %s", complaint)
	}
	return gpus, err
}

// visible applies CUDA_VISIBLE_DEVICES, which Ollama obeys and nvidia-smi does not.
func (s system) visible(index, uuid string) bool {
	list, set := s.env("CUDA_VISIBLE_DEVICES")
	return !set || slices.ContainsFunc(strings.Split(list, ","), func(id string) bool {
		id = strings.TrimSpace(id)
		return id == index || strings.HasPrefix(id, "GPU-") && strings.HasPrefix(uuid, id)
	})
}

func (s system) amd(context.Context) ([]GPU, error) {
	files, err := fs.Glob(s.root, "sys/class/drm/card*/device/mem_info_vram_total")
	var gpus []GPU
	for _, file := range files {
		dir := path.Dir(file)
		gpu := GPU{Maker: "amd", VRAMTotal: s.number(file)}
		gpu.Name = cmp.Or(s.text(dir+"/product_name"), "AMD "+path.Base(path.Dir(dir)))
		gpu.VRAMFree = max(0, gpu.VRAMTotal-s.number(dir+"/mem_info_vram_used"))
		// An integrated GPU borrows up to half of RAM by default. More means that its owner set it up for models.
		borrowed := s.number(dir + "/mem_info_gtt_total")
		switch {
		case gpu.VRAMTotal >= leastVRAM:
			gpus = append(gpus, gpu)
		case borrowed > s.statistic("proc/meminfo", "MemTotal:")*1024*6/10:
			gpus = append(gpus, GPU{Name: gpu.Name, Maker: "amd", VRAMTotal: borrowed, Unified: true})
		}
	}
	return gpus, err
}

// apple asks for the processor's name, as the program's own architecture is wrong under Rosetta.
func (s system) apple(ctx context.Context) ([]GPU, error) {
	if s.os != "darwin" {
		return nil, nil
	}
	// With -i, a release that has no such limit leaves the line out.
	out, err := s.run(ctx, "/usr/sbin/sysctl", "-in", "machdep.cpu.brand_string", "iogpu.wired_limit_mb")
	name, limit, _ := strings.Cut(string(out), "\n")
	if !strings.HasPrefix(name, "Apple") {
		return nil, err
	}
	return []GPU{{Name: name, Maker: "apple", VRAMTotal: integer(limit) * mib, Unified: true}}, nil
}
