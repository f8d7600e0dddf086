package ingest

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// A cursor walks one JSON text in a single pass and decodes only what is asked for.
//
// Most of a transcript is long strings that no figure needs. A cursor steps over them with a
// vectorised search, which general decoders do not, and it still checks the structure around them.
// After an error every method returns at once.
type cursor struct {
	text  []byte
	at    int
	depth int
	// items counts those of all the lists so far.
	items int
	err   error
	// failedAt is where the error was met.
	failedAt int
}

// walk calls member for each key of the object that is all of text, and reports whether it was well formed.
// Member may read the value with the cursor; if it does not, the value is skipped.
func (c *cursor) walk(text []byte, member func(key []byte)) error {
	*c = cursor{text: text}
	if c.peek() != '{' {
		return errNotJSON
	}
	c.object(member)
	if c.err == nil && (c.peek() != 0 || c.at < len(text)) {
		return errNotJSON
	}
	return c.err
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err, c.failedAt = err, c.at
	}
	c.at = len(c.text)
}

// peek moves to the next byte that is not space, and returns it. At the end it returns 0.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// object calls member for each key. It skips a value that is not an object.
func (c *cursor) object(member func(key []byte)) {
	keys := 0
	for more := c.open('{', '}'); more; more = c.next('}') {
		keys++
		if keys > maxItems {
			c.fail(errTooWide)
			return
		}
		if c.peek() != '"' {
			c.fail(errNotJSON)
			return
		}
		key := c.quoted()
		if c.peek() != ':' {
			c.fail(errNotJSON)
			return
		}
		c.at++
		start := c.at
		if member != nil {
			member(key[1 : len(key)-1])
		}
		if c.at == start {
			c.skip()
		}
	}
}

// array calls item, which must read or skip it, for each value. It skips a value that is not an array.
func (c *cursor) array(item func()) {
	for more := c.open('[', ']'); more; more = c.next(']') {
		c.items++
		if c.items > maxItems {
			c.fail(errTooWide)
			return
		}
		item()
	}
}

// open enters an object or array, and reports whether it has a first value.
func (c *cursor) open(start, end byte) bool {
	if c.peek() != start {
		c.skip()
		return false
	}
	c.at++
	if c.peek() == end {
		c.at++
		return false
	}
	c.depth++
	if c.depth > maxDepth {
		c.fail(errTooDeep)
	}
	return c.err == nil
}

// next steps past a comma, or leaves the object or array, and reports whether another value follows.
func (c *cursor) next(end byte) bool {
	switch c.peek() {
	case ',':
		c.at++
		return true
	case end:
		c.at++
		c.depth--
	default:
		c.fail(errNotJSON)
	}
	return false
}

// quoted steps over the string at the cursor and returns it, with its quotes.
func (c *cursor) quoted() []byte {
	start := c.at
	for end := start + 1; ; end++ {
		n := bytes.IndexByte(c.text[end:], '"')
		if n < 0 {
			c.fail(errNotJSON)
			return nil
		}
		end += n
		escapes := 0
		for c.text[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			c.at = end + 1
			return c.text[start:c.at]
		}
	}
}

func (c *cursor) skip() {
	switch b := c.peek(); {
	case b == '"':
		c.quoted()
	case b == '{':
		c.object(nil)
	case b == '[':
		c.array(c.skip)
	case b == '-' || b >= '0' && b <= '9':
		for c.at < len(c.text) && inNumber(c.text[c.at]) {
			c.at++
		}
	default:
		for _, word := range [...]string{"null", "true", "false"} {
			if rest := c.text[c.at:]; len(rest) >= len(word) && string(rest[:len(word)]) == word {
				c.at += len(word)
				return
			}
		}
		c.fail(errNotJSON)
	}
}

func inNumber(b byte) bool {
	return b >= '0' && b <= '9' || b == '.' || b == 'e' || b == 'E' || b == '+' || b == '-'
}

// value steps over the next value and returns it undecoded.
func (c *cursor) value() raw {
	c.peek()
	start := c.at
	c.skip()
	if c.err != nil {
		return nil
	}
	return c.text[start:c.at]
}

// A raw is a well-formed JSON value, or nothing. It shares the memory of its line.
type raw []byte

// is reports whether the value is the string s, which needs no escapes.
func (r raw) is(s string) bool {
	return len(r) == len(s)+2 && r[0] == '"' && string(r[1:len(r)-1]) == s
}

// startsWith reports whether the value is a string that starts with s, which needs no escapes.
func (r raw) startsWith(s string) bool {
	return len(r) > len(s) && r[0] == '"' && string(r[1:1+len(s)]) == s
}

func (r raw) isTrue() bool { return string(r) == "true" }

// String decodes a string. Any other value gives nothing.
func (r raw) String() string {
	if len(r) < 2 || r[0] != '"' {
		return ""
	}
	if bytes.IndexByte(r, '\\') < 0 {
		return string(r[1 : len(r)-1])
	}
	return gjson.ParseBytes(r).Str
}

// text is the first of these fields that an object has a string for.
func (r raw) text(fields ...string) string {
	for _, field := range fields {
		if text := gjson.GetBytes(r, field).Str; text != "" {
			return text
		}
	}
	return ""
}

// prose is the text of a string, or of a list of blocks that have text.
func (r raw) prose() string {
	if len(r) == 0 || r[0] != '[' {
		return r.String()
	}
	var text []byte
	c := cursor{text: r}
	c.array(func() {
		c.object(func(key []byte) {
			if string(key) != "text" {
				return
			}
			if part := c.value().String(); part != "" {
				text = append(append(text, part...), '\n')
			}
		})
	})
	return string(text)
}

func proseOf(value gjson.Result) string { return raw(value.Raw).prose() }
