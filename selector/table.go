package selector

import (
	"embed"
	"strings"
)

//go:embed data/*.tsv
var data embed.FS

// table returns the rows of an embedded file of tab-separated facts, without its comments.
// A cell that holds only "-" is empty.
func table(name string) [][]string {
	text, err := data.ReadFile("data/" + name + ".tsv")
	if err != nil {
		panic(err) // the files are compiled in
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		row := strings.Split(line, "\t")
		for i, cell := range row {
			if cell == "-" {
				row[i] = ""
			}
		}
		rows = append(rows, row)
	}
	return rows
}
