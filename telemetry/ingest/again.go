package ingest

import (
	"bufio"
	"context"
	"os"
	"path/filepath"

	"dissonance/telemetry/blackboard"
)

// readAgain imports the transcripts that were once imported by name, and whose marks have been cleared because
// their text is wanted. Discovery would not come back to them. Any other file waits to be named again.
func (im *importer) readAgain(ctx context.Context, project blackboard.Project) error {
	const notATranscript = "-"
	var jobs []job
	var passed []blackboard.Delivery
	for key, state := range im.marks {
		if key.project != project.ID || state != "" || !filepath.IsAbs(key.source) {
			continue
		}
		if info, err := os.Stat(key.source); err != nil || !info.Mode().IsRegular() {
			continue
		} else if isTranscript(ctx, key.source) {
			jobs = append(jobs, job{path: key.source, project: project, mark: key.source, state: stateOf(info)})
			continue
		}
		delivery := blackboard.NewDelivery(project, nil)
		delivery.Source, delivery.State = key.source, notATranscript
		passed = append(passed, delivery)
	}
	if len(passed) > 0 {
		if err := im.deliver(ctx, passed...); err != nil {
			return err
		}
	}
	for _, j := range jobs {
		im.marks[markKey{project.ID, j.mark}] = j.state // so that a source in the settings is not read twice
	}
	return im.run(ctx, jobs)
}

func isTranscript(ctx context.Context, path string) (is bool) {
	in := &input{Reader: bufio.NewReaderSize(nil, headSize), ctx: ctx, path: path}
	_ = in.open(func() error { // a file that cannot be read is none
		text, _ := in.Peek(headSize)
		f := recognise(newHead(path, text))
		is = f != nil && f.homes != nil
		return nil
	})
	return is
}
