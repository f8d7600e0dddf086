package ingest

import (
	"bytes"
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
		if h.line, h.length = h.line+1, h.length+len(line); h.line > titleLines {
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
		r.set(field, row[i])
	}
	return r
}

// A rowLimit fails a reader that takes more than maxLine bytes for one row.
type rowLimit struct {
	io.Reader
	used int
}

func (l *rowLimit) Read(p []byte) (int, error) {
	if l.used > maxLine {
		return 0, errTooLong
	}
	n, err := l.Reader.Read(p)
	l.used += n
	return n, err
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
	limit := &rowLimit{Reader: in}
	rows := newCSVReader(limit, h.separator)
	for in.ctx.Err() == nil {
		row, err := rows.Read()
		limit.used = 0
		malformed, _ := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			if in.emitted+in.skipped == 0 {
				in.warnings = append(in.warnings, in.path+" has a header and no rows")
			}
			return nil
		case malformed != nil && malformed.StartLine == malformed.Line:
			in.line = h.line + malformed.Line
			in.skip(fmt.Append(nil, row, in.line), malformed.Err)
			continue
		case malformed != nil:
			return fmt.Errorf("%s:%d: a quotation mark is never closed, and would swallow the rows below", in.path, h.line+malformed.StartLine)
		case err != nil:
			return fmt.Errorf("%s:%d: %w", in.path, in.line+1, err)
		}
		line, _ := rows.FieldPos(0)
		in.line = h.line + line
		if err := in.judge([]byte(strings.Join(row, ",")), in.emitRow(h, fields, row)); err != nil {
			return fmt.Errorf("%s:%d: %w", in.path, in.line, err)
		}
	}
	return in.ctx.Err()
}

func (in *input) emitRow(h header, fields columns, row []string) error {
	filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	switch {
	case !slices.ContainsFunc(row, filled) || slices.Equal(row, h.names) || len(row) == 1 && isAside(row[0]):
		return nil
	case len(row) > len(fields) && slices.ContainsFunc(row[len(fields):], filled):
		return fmt.Errorf("it has %d cells and the header has %d; put text that holds a %q in quotes", len(row), len(fields), h.separator)
	}
	return in.emitRecord(fields.record(row))
}

// tableRows reads an embedded data file of tab-separated fields.
func tableRows(text string) [][]string {
	reader := newCSVReader(strings.NewReader(text), '\t')
	reader.Comment = '#'
	rows, _ := reader.ReadAll() // the files are part of the program, and its tests read them
	return rows
}
