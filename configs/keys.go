package configs

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// keyTypes returns the type of every table and setting, by its dotted key.
func keyTypes() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	var walk func(prefix string, t reflect.Type)
	walk = func(prefix string, t reflect.Type) {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return
		}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" {
				types[prefix+name] = field.Type
				if field.Type.Kind() == reflect.Map { // its tables have names of the user's own
					walk(prefix+name+".*.", field.Type.Elem())
				} else {
					walk(prefix+name+".", field.Type)
				}
			}
		}
	}
	walk("", reflect.TypeFor[Settings]())
	return types
}

// unknownKey says that a key is no setting, and which was meant: one spelt
// alike in its table, or else one of that name in another table.
func unknownKey(parts []string) string {
	key := strings.Join(parts, ".")
	problem := key + " is not a setting"
	if strings.EqualFold(key, "seat.model") {
		return problem + ": the seat is chosen afresh for each run; steer it with seat.avoid"
	}
	table, name := splitKey(strings.ToLower(key))
	var siblings, names []string
	homes := map[string]string{}
	for _, known := range slices.Sorted(maps.Keys(keyTypes())) {
		knownTable, knownName := splitKey(known)
		if !strings.Contains(known, "*") {
			names, homes[knownName] = append(names, knownName), known
		}
		if knownTable == starred(table) {
			siblings = append(siblings, knownName)
		}
	}
	right := nearest(name, siblings)
	switch {
	case right != "" && (table != starred(table) || !strings.Contains(homes[name], ".")): // no other table has a key of that name
		right = table + right
	case nearest(name, names) != "":
		right = homes[nearest(name, names)]
	case len(siblings) > 0:
		return problem + "; the keys there are " + strings.Join(siblings, ", ")
	default:
		return problem
	}
	return fmt.Sprintf("%s; did you mean %s?", problem, right)
}

// starred puts a star for the name of a provider in a key or a table, as [keyTypes] does.
func starred(key string) string {
	if parts := strings.Split(key, "."); len(parts) == 3 && parts[0] == "providers" {
		return "providers.*." + parts[2]
	}
	return key
}

// splitKey splits after the last dot.
func splitKey(key string) (table, name string) {
	dot := strings.LastIndexByte(key, '.') + 1
	return key[:dot], key[dot:]
}

// kindOf says in words what a key's value must be, or is empty for an unknown key.
func kindOf(key string) string {
	key = strings.ToLower(key)
	types := keyTypes()
	if t, known := types[starred(key)]; known {
		return describe(t)
	}
	for known, t := range types {
		if t.Kind() == reflect.Map && strings.HasPrefix(key, known+".") {
			return describe(t.Elem()) + `, and a name with a dot in it needs quotes`
		}
	}
	return ""
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text in quotes"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return "a list of tables, each headed in double brackets"
	case kind == reflect.Slice:
		return `a list of text in quotes, such as ["a", "b"]`
	case kind == reflect.Struct || kind == reflect.Map:
		return "a table, headed in single brackets"
	case kind == reflect.Bool:
		return "true or false, in lower case"
	case kind == reflect.Float64:
		return "a number"
	default:
		return "a whole number, in digits only"
	}
}
