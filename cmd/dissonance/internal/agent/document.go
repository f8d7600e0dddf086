package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A document is JSON that is edited as text, so that every byte outside an edit stays, and what is added
// is indented like the rest. A path is a list of keys and indexes. After an error, edits do nothing.
type document struct {
	text, original string
	// step is one level of indentation. It is empty in a document of one line.
	step string
	err  error
}

// A member is an element of an array, or a key with its value.
type member struct {
	key        string
	value      gjson.Result
	start, end int
}

const emptyDocument = "{}\n"

func newDocument(text string) *document {
	d := &document{text: text, original: text, step: "  "}
	if strings.TrimSpace(text) == "" {
		d.text = emptyDocument
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(d.text), new(json.RawMessage)); errors.As(err, &syntax) {
		d.err = fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(d.text[:syntax.Offset], "\n"), err)
	}
	if members := d.members(); len(members) > 0 {
		d.step = d.indentAt(members[0].start)
	}
	return d
}

func (d *document) result() (string, error) {
	if d.text == emptyDocument && strings.TrimSpace(d.original) == "" {
		return d.original, nil
	}
	return d.text, d.err
}

// find takes the last of two equal keys, as the clients do.
func (d *document) find(path ...string) (member, bool) {
	if len(path) == 0 {
		root := gjson.Parse(d.text)
		return member{value: root, end: len(strings.TrimRight(d.text, " \t\r\n"))}, d.err == nil
	}
	for _, m := range slices.Backward(d.members(path[:len(path)-1]...)) {
		if m.key == path[len(path)-1] {
			return m, true
		}
	}
	return member{}, false
}

func (d *document) members(path ...string) (list []member) {
	if parent, ok := d.find(path...); ok && parent.value.Type == gjson.JSON {
		parent.value.ForEach(func(key, value gjson.Result) bool {
			m := member{key: key.Str, value: value, start: key.Index, end: value.Index + len(value.Raw)}
			if parent.value.IsArray() {
				m.key, m.start = strconv.Itoa(len(list)), value.Index
			}
			list = append(list, m)
			return true
		})
	}
	return list
}

func (d *document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

// set gives a key its value, and makes the objects that lead to it.
func (d *document) set(value any, path ...string) {
	parent, key := path[:len(path)-1], path[len(path)-1]
	if old, ok := d.find(path...); ok {
		if text := d.render(value, d.indentAt(old.start)); !reflect.DeepEqual(gjson.Parse(text).Value(), old.value.Value()) {
			d.text = d.text[:old.value.Index] + text + d.text[old.end:]
		}
		return
	}
	if _, ok := d.find(parent...); !ok && d.err == nil {
		d.set(struct{}{}, parent...)
	}
	d.add(parent, '{', strconv.Quote(key)+": ", value)
}

// push adds a value to the end of an array, and makes the array if need be.
func (d *document) push(value any, path ...string) {
	if _, ok := d.find(path...); !ok {
		d.set([]struct{}{}, path...)
	}
	d.add(path, '[', "", value)
}

func (d *document) add(path []string, bracket byte, label string, value any) {
	parent, ok := d.find(path...)
	if !ok || parent.value.Raw[0] != bracket {
		kind := map[byte]string{'{': "an object", '[': "a list"}[bracket]
		d.err = cmp.Or(d.err, fmt.Errorf("%s is not %s", cmp.Or(strings.Join(path, "."), "it"), kind))
		return
	}
	outer := d.indentAt(parent.value.Index)
	entry := d.newLine(outer+d.step) + label + d.render(value, outer+d.step)
	if members := d.members(path...); len(members) > 0 {
		end := members[len(members)-1].end
		d.text = d.text[:end] + "," + entry + d.text[end:]
	} else {
		d.text = d.text[:parent.value.Index+1] + entry + d.newLine(outer) + d.text[parent.end-1:]
	}
}

// remove takes a member out, and each container around it that it leaves empty.
func (d *document) remove(path ...string) {
	m, ok := d.find(path...)
	if !ok {
		return
	}
	above := path[:len(path)-1]
	siblings := d.members(above...)
	switch i := slices.IndexFunc(siblings, func(other member) bool { return other.start == m.start }); {
	case i > 0:
		d.text = d.text[:siblings[i-1].end] + d.text[m.end:]
	case len(siblings) > 1:
		d.text = d.text[:m.start] + d.text[siblings[1].start:]
	case len(above) > 0:
		d.remove(above...)
	default:
		root, _ := d.find()
		d.text = d.text[:root.value.Index+1] + d.text[root.end-1:]
	}
}

func (d *document) newLine(indent string) string {
	if d.step == "" {
		return ""
	}
	return lineEnd(d.original) + indent
}

func (d *document) render(value any, indent string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, d.step)
	d.err = cmp.Or(d.err, encoder.Encode(value))
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", lineEnd(d.original))
}
