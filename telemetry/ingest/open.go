package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// open points the input at its file, unpacked, for as long as use runs.
func (in *input) open(use func() error) error {
	file, err := os.Open(in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	in.onDisk = true
	if !strings.HasSuffix(strings.ToLower(in.path), ".zst") {
		return in.decode(file, use)
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2*maxLine))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	return in.decode(newUnpacking(unpacked, info.Size()), use)
}

func (in *input) decode(stream io.Reader, use func() error) error {
	// The decoder copies in small pieces, so plain text, which has no byte order mark, goes around it.
	in.Reset(stream)
	if start, _ := in.Peek(1); len(start) == 1 && start[0] >= utf8.RuneSelf { // a failure to read is met again by use
		read, _ := in.Peek(in.Buffered())
		in.Reset(transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(read)), stream), unicode.BOMOverride(transform.Nop)))
	}
	return use()
}

// parse reads the input in a format, which it recognises if f is nil.
func (in *input) parse(f *format) error {
	if f == nil {
		text, err := in.Peek(headSize)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return fmt.Errorf("%s: %w", in.path, err)
		}
		text = bytes.TrimSpace(text)
		if len(text) == 0 && ended || string(text) == "[]" {
			in.warnings = append(in.warnings, in.path+" is empty")
			return nil
		}
		f = recognise(newHead(in.path, text))
		if f == nil {
			return fmt.Errorf("%s is in no known format; an event file needs the fields time and kind (see `dissonance help import`)", in.path)
		}
	}
	in.source = f.name
	err := cmp.Or(f.read(in), in.overflow())
	if err == nil && in.skipped > 0 && in.emitted == 0 && f.homes == nil {
		err = fmt.Errorf("%s: none of its records could be read", in.path)
	}
	return err
}
