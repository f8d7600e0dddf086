package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

// values calls read for each JSON value of the input, whether it has one a line, is one indented
// document, or is several documents in a row. The items of a top-level array are values.
func (in *input) values(read func(value raw) error) error {
	start, _ := in.Peek(headSize) // a failure to read is met again below
	first, _, ended := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	first = bytes.TrimSpace(first)
	if ended && bytes.ContainsAny(first[len(first)-1:], "[{,") && (first[0] == '[' || !bytes.HasSuffix(first, []byte("},"))) {
		return in.document(read)
	}
	var c cursor
	return in.lines(func(line []byte) error {
		if isAside(string(line[:min(len(line), 3)])) {
			return nil
		}
		values := c.split(bytes.TrimSuffix(line, []byte(",")))
		if c.err != nil {
			return c.err
		}
		for _, value := range values {
			if err := in.judge(value, read(value)); err != nil {
				return err
			}
		}
		return nil
	})
}

// isAside reports whether a line is a comment, or the fence of a Markdown code block that the file was copied from.
func isAside(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "# ")
}

func (in *input) document(read func(value raw) error) error {
	text, err := io.ReadAll(io.LimitReader(in, maxLine+1))
	if err == nil && len(text) > maxLine {
		err = fmt.Errorf("%w for one document; save it as JSON Lines, or in parts", errTooLong)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in.path, err)
	}
	var c cursor
	values := c.split(text)
	if c.err != nil {
		return fmt.Errorf("%s:%d: %w", in.path, 1+bytes.Count(text[:c.failedAt], []byte("\n")), c.err)
	}
	counted := 0
	in.line = 1
	for _, value := range values {
		offset := cap(text) - cap(value)
		in.line, counted = in.line+bytes.Count(text[counted:offset], []byte("\n")), offset
		if err := in.judge(value, read(value)); errors.Is(err, errStop) {
			break
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", in.path, in.line, err)
		}
	}
	return in.overflow()
}

// judge skips a record that could not be read, and returns only a problem that ends the reading.
// An ambiguous time does: the file's other times may be spelt the same way and only look clear.
func (in *input) judge(content []byte, problem error) error {
	in.unflushed += len(content)
	if problem == nil || errors.Is(problem, errStop) || errors.Is(problem, telemetry.ErrAmbiguousTime) {
		return problem
	}
	in.skip(content, problem)
	return nil
}

// split checks text and returns its values.
func (c *cursor) split(text []byte) (values []raw) {
	take := func() {
		values = append(values, c.value())
		c.items = 0 // each value is a record, with a limit of its own
		if len(values) > maxItems {
			c.fail(errTooWide)
		}
	}
	for *c = (cursor{text: text}); c.peek() != 0 || c.at < len(text); {
		if c.peek() == '[' {
			c.array(take)
		} else {
			take()
		}
	}
	return values
}

// firstOf is the first of these fields that the object has a value for.
func firstOf(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := object.Get(path); value.Type != gjson.Null && value.Raw != `""` {
			return value
		}
	}
	return gjson.Result{}
}

// tokens reads a count of tokens, which may be written as text or with a fraction of zero. No count is none.
func (r raw) tokens() (n int64, readable bool) {
	if n, err := strconv.ParseInt(string(r), 10, 64); err == nil && n >= 0 && n <= maxTokens {
		return n, true
	}
	count := gjson.ParseBytes(r)
	if count.Type == gjson.Number && count.Num != math.Trunc(count.Num) {
		return 0, false
	}
	n, err := parseTokens(strings.TrimSpace(count.String()))
	return n, err == nil
}

// tokens adds up counts of tokens.
func (in *input) tokens(counts ...gjson.Result) (sum int64) {
	for _, count := range counts {
		n, readable := raw(count.Raw).tokens()
		sum += n
		if !readable {
			in.misread(count.Raw)
		}
	}
	return sum
}

// misread warns of the input's first count of tokens that is no number.
func (in *input) misread(count string) {
	if !in.misreadTokens {
		in.misreadTokens = true
		in.warnings = append(in.warnings, fmt.Sprintf("%s: %s is not a number of tokens; such counts are left out", in.path, telemetry.Excerpt(count, 40)))
	}
}

// textsOf is the strings of a list.
func textsOf(list gjson.Result) (texts []string) {
	list.ForEach(func(_, item gjson.Result) bool {
		texts = append(texts, item.Str)
		return len(texts) < maxItems // no cursor has counted a list that was inside a string
	})
	return texts
}
