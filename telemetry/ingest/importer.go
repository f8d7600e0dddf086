package ingest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// An importer reads files on every core and writes what they give from one.
type importer struct {
	board    *blackboard.Board
	settings configs.Settings
	marks    map[markKey]string
	report   Report
	// counted is the branch whose commits were last imported.
	counted branch
	// keepsText is set where the steps of conversations are stored.
	keepsText bool
}

type markKey struct {
	project int64
	source  string
}

// projectMarks lets a reader keep marks of its own.
type projectMarks struct {
	known      map[markKey]string
	project    blackboard.Project
	deliveries chan<- blackboard.Delivery
}

// get returns a mark's state as it was when the import began.
func (m *projectMarks) get(source string) string { return m.known[markKey{m.project.ID, source}] }

// set leaves a mark and removes events, before any event that is emitted later is stored.
func (m *projectMarks) set(source, state string, remove ...string) {
	delivery := blackboard.NewDelivery(m.project, nil)
	delivery.Source, delivery.State, delivery.Remove = source, state, remove
	m.deliveries <- delivery
}

func newImporter(ctx context.Context, board *blackboard.Board, settings configs.Settings) (*importer, error) {
	keepsText, err := board.TendText(ctx, settings.Sources.KeepText)
	if err != nil {
		return nil, err
	}
	im := &importer{board: board, settings: settings, keepsText: keepsText, marks: map[markKey]string{}, report: Report{Warnings: []string{}}}
	marks, err := board.Marks(ctx)
	for _, mark := range marks {
		im.marks[markKey{mark.Project, mark.Source}] = mark.State
	}
	return im, err
}

// A job is one file to read into one project.
type job struct {
	path    string
	project blackboard.Project
	format  *format   // nil where it must be recognised
	stream  io.Reader // stands in for the file, where set
	// fill, where set, does the reading in its own way.
	fill func(*job, *input) error
	// origin is the folder that a conversation ran in, where that is known without reading it.
	origin string
	named  bool // the user asked for this very file, so failing to read it is an error
	// mark and state are the mark to leave once it is read.
	mark, state string

	// What came of it.
	read, skipped int
	warnings      []string
	err           error
}

// readerVersion is part of each file's state. Raising it has every file read again, which adds
// and completes events. It lowers no stored value: that takes a migration.
const readerVersion = 3

// stateOf changes with a file's content, even where what wrote it put its size and time back.
func stateOf(info fs.FileInfo) string {
	return fmt.Sprintf("%d %d %d %d", readerVersion, info.Size(), info.ModTime().UnixNano(), changeStamp(info))
}

// inParallel calls work for each index below n, on every core, each with a read buffer of its own.
func (im *importer) inParallel(ctx context.Context, n, bufferSize int, work func(i int, buffer *bufio.Reader)) {
	var next atomic.Int64
	take := func() int { return int(next.Add(1)) - 1 }
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), 16) {
		workers.Go(func() {
			buffer := bufio.NewReaderSize(nil, bufferSize)
			for i := take(); i < n && ctx.Err() == nil; i = take() {
				work(i, buffer)
			}
		})
	}
	workers.Wait()
}

func (im *importer) run(ctx context.Context, jobs []job) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deliveries := make(chan blackboard.Delivery, 1)
	go func() {
		defer close(deliveries)
		im.inParallel(ctx, len(jobs), 256<<10, func(i int, buffer *bufio.Reader) { im.read(ctx, &jobs[i], buffer, deliveries) })
	}()
	for batch := range gather(deliveries) {
		if ctx.Err() == nil {
			if err := im.deliver(ctx, batch...); err != nil {
				cancel(err)
			}
		}
	}
	failures := []error{context.Cause(ctx)}
	for _, j := range jobs {
		failures = append(failures, im.account(j))
	}
	return errors.Join(failures...)
}

// gather groups deliveries into transactions. It fills the next while one is written, so that reading goes on.
func gather(deliveries <-chan blackboard.Delivery) <-chan []blackboard.Delivery {
	batches := make(chan []blackboard.Delivery, 1)
	go func() {
		defer close(batches)
		var batch []blackboard.Delivery
		size := 0
		for delivery := range deliveries {
			batch, size = append(batch, delivery), size+delivery.Len()+1
			if size >= eventsPerFlush {
				batches <- batch
				batch, size = nil, 0
			}
		}
		if len(batch) > 0 {
			batches <- batch
		}
	}()
	return batches
}

func (im *importer) deliver(ctx context.Context, deliveries ...blackboard.Delivery) error {
	added, err := im.board.Deliver(ctx, deliveries...)
	im.report.Added += added
	return err
}

// account adds a finished job to the report, and returns its failure if that is one of the import's.
func (im *importer) account(j job) error {
	im.report.Read += j.read
	im.report.Skipped += j.skipped
	for _, warning := range j.warnings {
		im.report.warnf("%s", warning)
	}
	switch {
	case j.err == nil:
		im.report.Files++
	case errors.Is(j.err, context.Canceled):
	case j.named:
		return configs.Invalidf("%w", j.err)
	default:
		im.report.warnf("%v", j.err)
	}
	return nil
}

func (im *importer) read(ctx context.Context, j *job, buffer *bufio.Reader, deliveries chan<- blackboard.Delivery) {
	in := &input{Reader: buffer, ctx: ctx, path: j.path, settings: im.settings, root: j.project.Root, keepsText: im.keepsText}
	in.flush = func(events []telemetry.Event) { deliveries <- blackboard.NewDelivery(j.project, events) }
	in.marks = &projectMarks{im.marks, j.project, deliveries}
	switch {
	case j.fill != nil:
		j.err = j.fill(j, in)
	case j.stream != nil:
		j.err = in.decode(j.stream, func() error { return in.parse(j.format) })
	default:
		j.err = in.open(func() error { return in.parse(j.format) })
	}
	j.read, j.skipped, j.warnings = in.emitted, in.skipped, in.warnings
	if j.err == nil {
		delivery := blackboard.NewDelivery(j.project, in.events)
		delivery.Source, delivery.State = j.mark, j.state
		delivery.Keep(in.conversations)
		if j.mark == "" && j.stream == nil {
			delivery.Origin = expand(j.path)
		}
		deliveries <- delivery
	}
}
