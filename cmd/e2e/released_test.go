//go:build unix

package e2e

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/configs"
)

// releasedRecord is the surface of the last release, one entry on each line. The commands and flags have a record beside their source.
const releasedRecord = "testdata/released.txt"

// A surface is the set of things that users and their programs can name.
type surface map[string]bool

func (s surface) add(words ...string) {
	s[strings.Join(strings.Fields(strings.Join(words, " ")), " ")] = true
}

// TestNothingThatShippedIsGone compares the program with the record. DISSONANCE_TEST_RECORD=1 renews it, if it holds.
func TestNothingThatShippedIsGone(t *testing.T) {
	released, today := surface{}, surface{}
	for line := range strings.Lines(string(contents(t, releasedRecord))) {
		released.add(line)
	}
	w := newWorld(t, "")
	today.addSettings("", reflect.TypeFor[configs.Settings]())
	today.addTools(t, w)
	today.addRoutes(w)
	today.addSources(t)

	for _, fault := range today.breaks(released) {
		t.Error(fault)
	}
	if os.Getenv("DISSONANCE_TEST_RECORD") != "" && !t.Failed() {
		writeFile(t, releasedRecord, []byte(strings.Join(slices.Sorted(maps.Keys(today)), "\n")+"\n"))
	}
}

func TestASurfaceMayGrowButNotAskForMore(t *testing.T) {
	released := surface{"command a": true, "command b": true, "tool t takes object": true, "tool t takes object requires x": true}
	today := surface{
		"command a": true, "command c": true, "tool t takes object": true, "tool t takes object requires y": true,
		"tool u takes object": true, "tool u takes object requires z": true,
	}
	equal(t, "the faults", strings.Join(today.breaks(released), "; "),
		"new, and released clients do not send it: tool t takes object requires y; released, and now gone: command b")
}

// breaks lists what would stop a user of the released surface. A demand may go, and nothing else may.
func (s surface) breaks(released surface) (faults []string) {
	for entry := range released {
		if !s[entry] && !strings.Contains(entry, " requires ") {
			faults = append(faults, "released, and now gone: "+entry)
		}
	}
	for entry := range s {
		if owner, _, demands := strings.Cut(entry, " requires "); demands && released[owner] && !released[entry] {
			faults = append(faults, "new, and released clients do not send it: "+entry)
		}
	}
	slices.Sort(faults)
	return faults
}

func (s surface) addSettings(key string, shape reflect.Type) {
	switch shape.Kind() {
	case reflect.Pointer:
		s.addSettings(key, shape.Elem())
	case reflect.Slice:
		s.addSettings(key+"[]", shape.Elem())
	case reflect.Map:
		s.addSettings(key+".*", shape.Elem())
	case reflect.Struct:
		for field := range shape.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
				s.addSettings(key+"."+name, field.Type)
			}
		}
	default:
		s.add("setting", key[1:], shape.String())
	}
}

func (s surface) addTools(t *testing.T, w *world) {
	for tool, err := range connectMCP(t, w).Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(tool) // it came as JSON
		s.addSchema("tool "+tool.Name+" takes", "", gjson.GetBytes(text, "inputSchema"), true)
		s.addSchema("tool "+tool.Name+" gives", "", gjson.GetBytes(text, "outputSchema"), false)
	}
}

func (s surface) addRoutes(w *world) {
	agent, _ := w.serveAPI()
	var requests strings.Builder
	for line, operation := range agent.operations() {
		name := "route " + line
		s.add(name)
		for _, holder := range operation.Get("security.#.@keys.0").Array() {
			s.add(name, "admits", holder.Str)
		}
		for _, parameter := range operation.Get("parameters").Array() {
			s.add(name, "parameter", parameter.Get("name").Str)
			if parameter.Get("required").Bool() {
				s.add(name, "requires", parameter.Get("name").Str)
			}
		}
		requests.WriteString(operation.Get("requestBody").Raw)
		s.addBodies(name+" takes", operation.Get("requestBody"))
		for status, response := range operation.Get("responses").Map() {
			s.addBodies(name+" gives "+status, response)
		}
	}
	for name, schema := range agent.document.Get("components.schemas").Map() {
		s.addSchema("schema "+name, "", schema, strings.Contains(requests.String(), "/"+name+`"`))
	}
}

func (s surface) addBodies(name string, payload gjson.Result) {
	for media, body := range payload.Get("content").Map() {
		s.add(name, media)
		s.addSchema(name+" "+media, "", body.Get("schema"), false)
	}
}

// addSchema adds each field of a JSON schema with its types and values, and for an input what it requires.
func (s surface) addSchema(name, path string, schema gjson.Result, input bool) {
	if !schema.Exists() {
		return
	}
	for _, kind := range slices.Concat(schema.Get("type").Array(), schema.Get("$ref").Array()) {
		if kind.Str != "null" {
			s.add(name, path, strings.TrimPrefix(kind.Str, "#/components/schemas/"))
		}
	}
	for _, value := range schema.Get("enum").Array() {
		s.add(name, path, "may be", value.String())
	}
	for _, field := range schema.Get("required").Array() {
		if input {
			s.add(name, path, "object requires", field.Str)
		}
	}
	for _, choice := range schema.Get("anyOf").Array() {
		s.addSchema(name, path, choice, input)
	}
	for field, property := range schema.Get("properties").Map() {
		s.addSchema(name, path+"."+field, property, input)
	}
	s.addSchema(name, path+"[]", schema.Get("items"), input)
	s.addSchema(name, path+".*", schema.Get("additionalProperties"), input)
}

// addSources adds what no running program lists: the inbox's pages, and the JSON fields that commands print.
// A field is named with its type where that is a released Go name, which cannot move.
func (s surface) addSources(t *testing.T) {
	page, tag := regexp.MustCompile(`"((?:GET|POST) /[^" ]*)"[:,]`), regexp.MustCompile("`json:\"(\\w+)")
	eachSource(t, func(pkg, path string, text []byte) {
		fields := func(owner string, text []byte) {
			for _, match := range tag.FindAllSubmatch(text, -1) {
				s.add("field", owner, string(match[1]))
			}
		}
		switch {
		case pkg == "daemon/internal/web":
			for _, match := range page.FindAllSubmatch(text, -1) {
				s.add("page", string(match[1]))
			}
		case strings.HasPrefix(pkg, "cmd/"):
			fields("cmd", text)
		case !strings.Contains(pkg, "/internal/"):
			for name, source := range exportedTypes(t, path, text) {
				fields(pkg+"."+name, source)
			}
		}
	})
}

// exportedTypes returns the source of each type that a file exports, by its name.
func exportedTypes(t *testing.T, path string, text []byte) map[string][]byte {
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	types := map[string][]byte{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.IsExported() {
			types[spec.Name.Name] = text[spec.Pos()-file.FileStart : spec.End()-file.FileStart]
		}
	}
	return types
}
