package ingest

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry"
)

// A rowCount tells how much of a transcript its reader knew, so that a change of format is not silent.
type rowCount struct {
	known, unknown int
	kinds          map[string]int // of the unknown
}

//go:embed data/rows.tsv
var rowsTable string

// knownRows has the kinds of row of each format.
var knownRows = sync.OnceValue(func() map[[2]string]bool {
	known := map[[2]string]bool{}
	for _, row := range tableRows(rowsTable) {
		for kind := range strings.FieldsSeq(row[1]) {
			known[[2]string{row[0], kind}] = true
		}
	}
	return known
})

func (in *input) countRow(kind string) { in.count(knownRows()[[2]string{in.source, kind}], kind) }

// count notes a row, which a reader knows if it reads it or passes over it on purpose.
func (in *input) count(known bool, kind string) {
	const mostKinds = 100
	if known {
		in.rows.known++
		return
	}
	in.rows.unknown++
	if in.rows.kinds == nil {
		in.rows.kinds = map[string]int{}
	}
	if in.rows.kinds[kind] > 0 || len(in.rows.kinds) < mostKinds {
		in.rows.kinds[strings.Clone(kind)]++
	}
}

// warnOfUnknownRows warns if most rows were unknown, and names the commonest kinds.
func (in *input) warnOfUnknownRows() {
	const fewest, named = 3, 3
	rows := in.rows
	if rows.unknown < fewest || rows.unknown <= rows.known {
		return
	}
	kinds := slices.SortedFunc(maps.Keys(rows.kinds), func(a, b string) int {
		return cmp.Or(cmp.Compare(rows.kinds[b], rows.kinds[a]), cmp.Compare(a, b))
	})
	kinds = kinds[:min(len(kinds), named)]
	for i, kind := range kinds {
		kinds[i] = cmp.Or(telemetry.Excerpt(kind, 60), "no type")
	}
	in.warnings = append(in.warnings, fmt.Sprintf("%s: %d of its %d rows are of kinds that the %s reader does not know (%s), so figures may be too low; upgrade dissonance",
		in.path, rows.unknown, rows.unknown+rows.known, in.source, strings.Join(kinds, ", ")))
}
