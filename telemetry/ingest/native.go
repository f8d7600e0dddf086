package ingest

import (
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"dissonance/telemetry"
)

// nativeFormat is the blackboard's own: one JSON object for each event.
func nativeFormat() format {
	return format{
		name: telemetry.SourceNative,
		recognises: func(h head) bool {
			return h.has("kind") || namesEvent(slices.Collect(maps.Keys(h.keys)))
		},
		read: readNative,
	}
}

func readNative(in *input) error {
	var c cursor
	fields := record{}
	return in.values(func(line raw) error {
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
	e, err := r.checkedEvent()
	if err == nil {
		in.emit(e)
	}
	return err
}

// checkedEvent is the event of a record that was read from a file, whose encoding may be wrong.
func (r record) checkedEvent() (telemetry.Event, error) {
	for _, value := range r {
		if !utf8.ValidString(value) {
			return telemetry.Event{}, errors.New("it is not UTF-8 text; save the file as UTF-8")
		}
	}
	return r.event()
}
