package ingest

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// csvFormat is the blackboard's own, as a table: a header that names the fields, then one row for each event.
func csvFormat() format {
	return format{
		name:       telemetry.SourceNative,
		recognises: func(h head) bool { return findHeader(h.text).separator != 0 },
		read:       readCSV,
	}
}

// A header is the row that names a table's columns. It may lie below a title.
type header struct {
	separator    rune
	names        []string
	line, length int // its line number, and the bytes up to its end
}

func findHeader(text []byte) header {
	const titleLines = 30
	var h header
	for line := range bytes.Lines(text) {
		h.line, h.length = h.line+1, h.length+len(line)
		if h.line > titleLines {
			break
		}
		for _, separator := range ",;\t|" {
			names, err := newCSVReader(bytes.NewReader(line), separator).Read()
			if err == nil && namesEvent(names) {
				h.separator, h.names = separator, names
				return h
			}
		}
	}
	return header{}
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// columns maps a table's columns to fields. A column under a field's own name wins over one under another spelling.
type columns []string

func newColumns(names []string) (columns, error) {
	fields := make(columns, len(names))
	for i, name := range names {
		field := meaning("field", name)
		switch other := slices.Index(fields, field); {
		case field == "" || other < 0:
			fields[i] = field
		case spelling(name) == field && spelling(names[other]) != field:
			fields[i], fields[other] = field, ""
		case spelling(name) == field || spelling(names[other]) != field:
			return nil, fmt.Errorf("the columns %q and %q both give the %s; rename one", names[other], name, field)
		}
	}
	return fields, nil
}

func (c columns) record(row []string) record {
	r := record{}
	for i, field := range c[:min(len(c), len(row))] {
		r.set(field, strings.Clone(row[i])) // a row's cells share its memory
	}
	return r
}

// A rowSource feeds the rows to their reader, and fails if one takes more than maxLine bytes or has more than maxItems separators.
type rowSource struct {
	io.Reader
	separator        byte
	used, separators int
	total            int64
	last             byte
}

func (s *rowSource) Read(p []byte) (int, error) {
	if s.used > maxLine {
		return 0, errTooLong
	}
	if s.separators > maxItems {
		return 0, errTooWide
	}
	n, err := s.Reader.Read(p)
	s.separators += bytes.Count(p[:n], []byte{s.separator})
	s.used, s.total = s.used+n, s.total+int64(n)
	if n > 0 {
		s.last = p[n-1]
	}
	return n, err
}

// A table is the rows below a header, being read.
type table struct {
	header
	in     *input
	fields columns
	source *rowSource
	rows   *csv.Reader
	tail   tail
}

func readCSV(in *input) error {
	start, _ := in.Peek(headSize) // a failure to read is met again below
	h := findHeader(start)
	if h.separator == 0 || bytes.Contains(bytes.TrimSpace(start[:h.length]), []byte("\r")) && h.line == 1 {
		return fmt.Errorf("%s: its lines end in a bare carriage return; save it again as CSV", in.path)
	}
	fields, err := newColumns(h.names)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", in.path, h.line, err)
	}
	_, _ = in.Discard(h.length) // these bytes were peeked
	in.line = h.line
	t := table{header: h, in: in, fields: fields, source: &rowSource{Reader: in, separator: byte(h.separator)}, tail: in.lastTail()}
	t.rows = newCSVReader(t.source, h.separator)
	for err == nil {
		err = cmp.Or(in.ctx.Err(), t.next())
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if in.emitted+in.skipped == 0 {
		in.warnings = append(in.warnings, in.path+" has a header and no rows")
	}
	return nil
}

// next reads one row. It returns only an error that ends the reading.
func (t *table) next() error {
	row, err := t.rows.Read()
	t.source.used, t.source.separators = 0, 0
	switch malformed, _ := errors.AsType[*csv.ParseError](err); {
	case errors.Is(err, io.EOF):
		return io.EOF
	case malformed != nil && malformed.StartLine == malformed.Line:
		t.in.line = t.line + malformed.Line
		return t.judge(fmt.Sprint(row, t.in.line), malformed.Err)
	case malformed != nil:
		return fmt.Errorf("%s:%d: a quotation mark is never closed, and would swallow the rows below", t.in.path, t.line+malformed.StartLine)
	case err != nil:
		return fmt.Errorf("%s:%d: %w", t.in.path, t.in.line+1, err)
	}
	line, _ := t.rows.FieldPos(0)
	t.in.line = t.line + line
	text := strings.Join(row, ",")
	t.tail.settle(t.in, text)
	return t.judge(text, t.emit(row, text))
}

// unended reports whether the row just read has no line end.
func (t *table) unended() bool {
	return t.rows.InputOffset() == t.source.total && t.source.last != '\n' && t.source.last != '\r'
}

func (t *table) judge(text string, problem error) error {
	if problem != nil && t.unended() && !errors.Is(problem, telemetry.ErrAmbiguousTime) {
		t.in.skipForNow(problem.Error())
	} else if err := t.in.judge([]byte(text), problem); err != nil {
		return fmt.Errorf("%s:%d: %w", t.in.path, t.in.line, err)
	}
	return nil
}

func (t *table) emit(row []string, text string) error {
	filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	switch {
	case !slices.ContainsFunc(row, filled) || slices.Equal(row, t.names) || len(row) == 1 && isAside(row[0]):
		return nil
	case len(row) > len(t.fields) && slices.ContainsFunc(row[len(t.fields):], filled):
		return fmt.Errorf("it has %d cells and the header has %d; put text that holds a %q in quotes", len(row), len(t.fields), t.separator)
	}
	e, err := t.fields.record(row).checkedEvent()
	if err != nil {
		return err
	}
	t.tail.confirm(t.in, e)
	if t.unended() {
		t.in.keepTail(text, e)
	}
	t.in.emit(e)
	return nil
}

// tableRows reads an embedded data file of tab-separated fields.
func tableRows(text string) [][]string {
	reader := newCSVReader(strings.NewReader(text), '\t')
	reader.Comment = '#'
	rows, _ := reader.ReadAll() // the files are part of the program, and its tests read them
	return rows
}
