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

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// A document is JSON with its comments and spacing, which hujson keeps byte for byte. Its own Patch leaves new members
// unindented, so they are laid out here, like the rest. A path is a list of keys and indexes. After an error, edits do nothing.
type document struct {
	root     hujson.Value
	original string
	// step is one level of indentation. It is empty in a document of one line.
	step string
	err  error
}

// A member is an element of an array, or a key with its value. Lead is the space and the comments ahead of it.
type member struct {
	key, indent string
	lead        *hujson.Extra
	*hujson.Value
}

const emptyDocument = "{}\n"

func newDocument(text string) *document {
	d := &document{original: text, step: "  "}
	if strings.TrimSpace(text) == "" {
		text = emptyDocument
	}
	var err error
	if d.root, err = hujson.Parse([]byte(text + "\n")); err != nil { // a last comment needs its line end
		d.err = fmt.Errorf("it is not JSON at %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if members := d.members(); len(members) > 0 {
		d.step = members[0].indent
	}
	return d
}

// checkJSON refuses comments and trailing commas too.
func checkJSON(text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.TrimSpace(text) != "" {
		return fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	}
	return nil
}

func (d *document) result() (string, error) {
	if d.err != nil {
		return "", d.err
	}
	text := strings.TrimSuffix(d.root.String(), "\n")
	if text == emptyDocument && strings.TrimSpace(d.original) == "" {
		return d.original, nil
	}
	return text, nil
}

// find takes the last of two equal keys, as the clients do.
func (d *document) find(path ...string) (member, bool) {
	if len(path) == 0 {
		return member{Value: &d.root}, d.err == nil
	}
	for _, m := range slices.Backward(d.members(path[:len(path)-1]...)) {
		if m.key == path[len(path)-1] {
			return m, true
		}
	}
	return member{}, false
}

// get reads a value, less its comments.
func (d *document) get(path ...string) gjson.Result {
	m, ok := d.find(path...)
	if !ok {
		return gjson.Result{}
	}
	plain := m.Clone()
	plain.Minimize()
	return gjson.Parse(plain.String())
}

func (d *document) members(path ...string) (list []member) {
	parent, ok := d.find(path...)
	if !ok {
		return nil
	}
	switch v := parent.Value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			name, _ := v.Members[i].Name.Value.(hujson.Literal) // a name is a string
			list = append(list, parent.child(name.String(), &v.Members[i].Name.BeforeExtra, &v.Members[i].Value))
		}
	case *hujson.Array:
		for i := range v.Elements {
			list = append(list, parent.child(strconv.Itoa(i), &v.Elements[i].BeforeExtra, &v.Elements[i]))
		}
	}
	return list
}

func (m member) child(key string, lead *hujson.Extra, value *hujson.Value) member {
	if at := bytes.LastIndexByte(*lead, '\n'); at >= 0 {
		line := string((*lead)[at+1:])
		m.indent = strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
	}
	return member{key, m.indent, lead, value}
}

// tail is what stands ahead of a container's closing bracket.
func (m member) tail() *hujson.Extra {
	if object, ok := m.Value.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &m.Value.Value.(*hujson.Array).AfterExtra
}

// comments splits space after its last comment, whose line end goes with the rest.
func comments(space hujson.Extra) (said, rest string) {
	said = strings.TrimRight(string(space), " \t\r\n")
	return said, string(space[len(said):])
}

// set gives a key its value, and makes the objects that lead to it.
func (d *document) set(value any, path ...string) {
	parent, key := path[:len(path)-1], path[len(path)-1]
	if old, ok := d.find(path...); ok {
		if v := d.render(value, old.indent); !reflect.DeepEqual(gjson.Parse(v.String()).Value(), d.get(path...).Value()) {
			old.Value.Value = v.Value
		}
		return
	}
	if _, ok := d.find(parent...); !ok && d.err == nil {
		d.set(struct{}{}, parent...)
	}
	d.add(parent, '{', key, value)
}

// push adds a value to the end of an array, and makes the array if need be.
func (d *document) push(value any, path ...string) {
	if _, ok := d.find(path...); !ok {
		d.set([]struct{}{}, path...)
	}
	d.add(path, '[', "", value)
}

// add puts a member last, after any comment on the one before it.
func (d *document) add(path []string, bracket hujson.Kind, key string, value any) {
	parent, ok := d.find(path...)
	if !ok || parent.Value.Value.Kind() != bracket {
		kind := map[hujson.Kind]string{'{': "an object", '[': "a list"}[bracket]
		d.err = cmp.Or(d.err, fmt.Errorf("%s is not %s", cmp.Or(strings.Join(path, "."), "it"), kind))
		return
	}
	said, rest := comments(*parent.tail())
	lead, v := d.newLine(parent.indent+d.step), d.render(value, parent.indent+d.step)
	if siblings := d.members(path...); len(siblings) == 0 {
		rest = d.newLine(parent.indent)
	} else if siblings[len(siblings)-1].AfterExtra != nil {
		v.AfterExtra = hujson.Extra{} // a trailing comma
	}
	if said != "" {
		lead = said + cmp.Or(lead, lineEnd(d.original))
	}
	*parent.tail() = hujson.Extra(rest)
	switch container := parent.Value.Value.(type) {
	case *hujson.Object:
		v.BeforeExtra = hujson.Extra(" ")
		container.Members = append(container.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(lead), Value: hujson.String(key)}, Value: v})
	case *hujson.Array:
		v.BeforeExtra = hujson.Extra(lead)
		container.Elements = append(container.Elements, v)
	}
}

// remove takes a member out, and each container around it that it leaves empty, short of the first few. Comments around it stay.
func (d *document) remove(kept int, path ...string) {
	m, ok := d.find(path...)
	if !ok {
		return
	}
	above := path[:len(path)-1]
	parent, _ := d.find(above...)
	siblings := d.members(above...)
	i, before, next := slices.Index(siblings, m), *m.lead, parent.tail()
	if i+1 < len(siblings) {
		next = siblings[i+1].lead
	} else if i > 0 {
		before = slices.Concat(siblings[i-1].AfterExtra, before)
		siblings[i-1].AfterExtra = m.AfterExtra // which says whether the last has a comma
	}
	*next = closeGap(before, *next, i, len(siblings))
	emptied := len(siblings) == 1 && len(*next) == 0
	switch container := parent.Value.Value.(type) {
	case *hujson.Object:
		container.Members = slices.Delete(container.Members, i, i+1)
	case *hujson.Array:
		container.Elements = slices.Delete(container.Elements, i, i+1)
	}
	if emptied && len(above) > kept {
		d.remove(kept, above...)
	}
}

// closeGap joins the space on either side of a member that goes, the i-th of n.
func closeGap(before, after hujson.Extra, i, n int) hujson.Extra {
	said, _ := comments(before)
	switch follows, _ := comments(after); {
	case said != "" && bytes.ContainsRune(after, '\n') && follows == "":
		return append([]byte(said), after...)
	case said != "":
		return slices.Concat(before, after)
	case follows != "" || i > 0:
		return after
	case n > 1:
		return before
	}
	return nil
}

func (d *document) newLine(indent string) string {
	if d.step == "" {
		return ""
	}
	return lineEnd(d.original) + indent
}

func (d *document) render(value any, indent string) hujson.Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, d.step)
	unwritten := encoder.Encode(value)
	v, unread := hujson.Parse([]byte(strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", lineEnd(d.original))))
	d.err = cmp.Or(d.err, unwritten, unread)
	return v
}
