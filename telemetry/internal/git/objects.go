package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// sizes gives the size of each of the blobs that the clone has. They must be in the given commits or trees.
func (r Repository) sizes(ctx context.Context, within, blobs []string) (map[string]int64, error) {
	blobs = slices.Compact(slices.Sorted(slices.Values(blobs)))
	withheld, err := r.withheld(ctx, within)
	if err != nil {
		return nil, err
	}
	blobs = slices.DeleteFunc(blobs, func(id string) bool { return withheld[id] })
	sizes := map[string]int64{}
	err = r.feed(ctx, blobs, eachLine(func(line string) {
		if id, size, ok := parseHeader(line); ok {
			sizes[id] = size
		}
	}), "cat-file", "--batch-check", "--buffer")
	return sizes, err
}

// withheld lists the objects of some commits or trees that a clone's filter left out. Asked for one of them, git would die.
func (r Repository) withheld(ctx context.Context, within []string) (map[string]bool, error) {
	ids := map[string]bool{}
	if !r.partial {
		return ids, nil
	}
	err := r.feed(ctx, within, eachLine(func(line string) {
		if id, ok := strings.CutPrefix(line, "?"); ok {
			ids[id] = true
		}
	}), "rev-list", "--stdin", "--no-walk", "--objects", "--no-object-names", "--missing=print")
	return ids, err
}

func eachLine(take func(line string)) func(*bufio.Reader) error {
	return func(out *bufio.Reader) error {
		lines := bufio.NewScanner(out)
		for lines.Scan() {
			take(lines.Text())
		}
		return lines.Err()
	}
}

// parseHeader reads the line that cat-file prints for a blob that it has.
func parseHeader(line string) (id string, size int64, ok bool) {
	id, rest, ok := strings.Cut(strings.TrimSpace(line), " blob ")
	size, err := strconv.ParseInt(rest, 10, 64)
	return id, size, ok && err == nil
}

// Blobs reads blobs through one git process for each goroutine that is at it. It must be closed.
type Blobs struct {
	repo Repository
	mu   sync.Mutex
	idle []*catFile
}

// Blobs starts no process until one is read.
func (r Repository) Blobs() *Blobs { return &Blobs{repo: r} }

// Close ends the processes.
func (b *Blobs) Close() {
	for _, c := range b.idle {
		c.end()
	}
}

// Stream has use read the blobs as one text, with a line break between them.
func (b *Blobs) Stream(ctx context.Context, ids []string, use func(io.Reader) error) error {
	c, err := b.take(ctx)
	if err != nil {
		return err
	}
	c.wanted = ids
	err = use(c)
	c.wanted = nil
	if _, broken := io.Copy(io.Discard, c); broken != nil {
		c.end()
		return broken
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, c)
	return err
}

// text is the start of a blob, up to a number of bytes.
func (b *Blobs) text(ctx context.Context, id string, limit int64) (string, error) {
	var text strings.Builder
	err := b.Stream(ctx, []string{id}, func(blob io.Reader) error {
		_, err := io.Copy(&text, io.LimitReader(blob, limit))
		return err
	})
	return text.String(), err
}

func (b *Blobs) take(ctx context.Context) (c *catFile, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.idle) - 1; last >= 0 {
		c, b.idle = b.idle[last], b.idle[:last]
		return c, nil
	}
	// git would keep up to 96 MB of the blobs that others are stored against, in each process.
	c = &catFile{cmd: b.repo.command(ctx, "-c", "core.deltaBaseCacheLimit=32m", "cat-file", "--batch")}
	if c.in, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.out = bufio.NewReader(out)
	return c, c.cmd.Start()
}

// A catFile is a git process that prints the blobs that it is asked for. Reading it gives those that are wanted.
type catFile struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	wanted []string
	// left counts what git has yet to print of the current blob, with the line break that it adds.
	left   int64
	broken error
}

func (c *catFile) Read(p []byte) (n int, err error) {
	switch {
	case c.broken != nil:
	case c.left == 1 && len(c.wanted) == 0:
		c.left = 0
		_, c.broken = c.out.Discard(1)
	case c.left > 0:
		n, c.broken = c.out.Read(p[:min(int64(len(p)), max(1, c.left-1))])
		c.left -= int64(n)
	case len(c.wanted) > 0:
		c.broken = c.next()
	default:
		return 0, io.EOF
	}
	if errors.Is(c.broken, io.EOF) {
		c.broken = errors.New("git stopped before it had printed the file")
	}
	return n, c.broken
}

func (c *catFile) next() error {
	id := c.wanted[0]
	c.wanted = c.wanted[1:]
	if _, err := io.WriteString(c.in, id+"\n"); err != nil {
		return err
	}
	header, err := c.out.ReadString('\n')
	_, size, ok := parseHeader(header)
	c.left = size + 1
	if err == nil && !ok {
		err = fmt.Errorf("the clone lacks the blob %s", id)
	}
	return err
}

func (c *catFile) end() {
	_ = c.cmd.Process.Kill() // it only reads, and may have ended
	_ = c.cmd.Wait()
}
