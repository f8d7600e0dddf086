package ingest

import (
	"maps"
	"slices"

	"dissonance/telemetry"
)

// nativeFormat is the blackboard's own: one JSON object for each event.
func nativeFormat() format {
	return format{
		name: telemetry.SourceNative,
		recognises: func(h head) bool {
			return h.has("kind") && !h.has("name") || namesEvent(slices.Collect(maps.Keys(h.keys)))
		},
		read: readNative,
	}
}

func readNative(in *input) error {
	var c cursor
	fields := record{}
	return in.lines(func(line []byte) error {
		clear(fields)
		err := c.walk(line, func(key []byte) {
			switch value := c.value(); {
			case len(value) > 0 && value[0] == '"':
				fields.set(string(key), value.String())
			case string(value) != "null":
				fields.set(string(key), string(value))
			}
		})
		if err != nil {
			return err
		}
		return in.emitRecord(fields)
	})
}

func (in *input) emitRecord(r record) error {
	e, err := r.event()
	if err == nil {
		in.emit(e)
	}
	return err
}
