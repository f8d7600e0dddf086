package scribe

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/shallow"
)

// maxParsed is the longest command that is read as shell, in bytes. It also bounds how deep one can nest.
const maxParsed = 64 << 10

// documentStart finds the operator of a here-document, and its word, quoted or bare.
var documentStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^<])<<-?[ \t]*(?:['"]([^'"\n]+)['"]|\\?([A-Za-z_][\w-]*))`)
})

// withoutDocuments empties a command's here-documents, and PowerShell's here-strings, which hold the contents of files.
func withoutDocuments(command string) string {
	if !strings.Contains(command, "\n") {
		return start(command, maxParsed)
	}
	var kept strings.Builder
	const mostSearches = 100 // each may go through all the rest
	for rest, searches := command, 0; rest != "" && kept.Len() < maxParsed && searches < mostSearches; {
		line, after, _ := strings.Cut(rest, "\n")
		line = strings.TrimSuffix(line, "\r")
		kept.WriteString(line + "\n")
		rest = after
		if strings.HasSuffix(line, "@'") || strings.HasSuffix(line, `@"`) {
			rest = rest[strings.Index(rest, "\n"+line[len(line)-1:]+"@")+1:]
			searches++
		}
		if !strings.Contains(line, "<<") {
			continue
		}
		for _, m := range documentStart().FindAllStringSubmatch(line, mostSearches-searches) {
			word := m[1] + m[2]
			searches++
			// A bare word that no line repeats may be part of a shift, or of a search pattern.
			if after, closed := afterLine(rest, word); closed || m[1] != "" {
				kept.WriteString(word + "\n")
				rest = after
			}
		}
	}
	return start(strings.TrimSpace(kept.String()), maxParsed)
}

// afterLine is what follows the first line of text that is word.
func afterLine(text, word string) (rest string, found bool) {
	for text != "" {
		var line string
		if line, text, _ = strings.Cut(text, "\n"); strings.Trim(line, "\t\r") == word {
			return text, true
		}
	}
	return "", false
}

func parse(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(shallow.Reader(command), "")
}

// redacted is a command less its secrets. Where a secret took a closing quotation mark with it, that is put back.
func redacted(command string) string {
	clean := redact.Text(command)
	if clean == command || parses(clean) || !parses(command) {
		return clean
	}
	pieces := strings.SplitAfter(clean, redact.Marker)
	for _, closing := range [...]string{"'", `"`, ")", `)"`} {
		tries := []string{strings.Join(pieces, closing)}
		for i := range min(len(pieces)-1, 8) {
			tries = append(tries, strings.Join(pieces[:i+1], "")+closing+strings.Join(pieces[i+1:], ""))
		}
		if i := slices.IndexFunc(tries, parses); i >= 0 {
			return tries[i]
		}
	}
	return clean
}

func parses(command string) bool {
	_, err := parse(command)
	return err == nil
}

// fitted cuts a command to its limit so that it still parses: first inside long quotations, then from the end.
func fitted(command string) string {
	command = strings.Map(printable, command)
	if utf8.RuneCountInString(command) <= maxCommand {
		return command
	}
	file, err := parse(command)
	if err == nil {
		command = shortQuotations(command, file)
	}
	runes := []rune(command)
	if len(runes) <= maxCommand {
		return command
	}
	const mark = " # …"
	command = string(runes[:maxCommand-len(mark)])
	for cut := command; err == nil && cut != ""; {
		cut = cut[:max(0, strings.LastIndexAny(cut, " \n"))]
		if cut != "" && parses(cut+mark) {
			return cut + mark
		}
	}
	return command + mark
}

func printable(r rune) rune {
	if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 {
		return -1
	}
	return r
}

func shortQuotations(command string, file *syntax.File) string {
	const long = 200
	var out strings.Builder
	done := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			from, to := int(node.Pos().Offset()), int(node.End().Offset())
			if from >= done && to-from > long && to <= len(command) {
				quote := command[to-1 : to]
				_, opening, _ := strings.Cut(command[from:from+long/2], quote)
				opening = opening[:strings.IndexAny(opening+"$", "$`\\")]
				out.WriteString(command[done:from] + quote + strings.ToValidUTF8(opening, "") + "…" + quote)
				done = to
			}
			return false
		}
		return true
	})
	return out.String() + command[done:]
}

// A move is a change of a command's working directory, which holds from an offset on. An empty dir is unknown.
type move struct {
	offset int
	dir    string
}

// moves follows a command that starts in dir through each cd, and back out of subshells.
func moves(command, dir string) []move {
	all := []move{{0, dir}}
	if !strings.Contains(command, "cd ") && !strings.Contains(command, "pushd ") {
		return all
	}
	file, err := parse(command)
	if err != nil {
		return all
	}
	var visit func(node syntax.Node) bool
	inSubshell := func(node syntax.Node, statements []*syntax.Stmt) {
		before := all[len(all)-1].dir
		for _, statement := range statements {
			syntax.Walk(statement, visit)
		}
		all = append(all, move{int(node.End().Offset()), before})
	}
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			inSubshell(node, node.Stmts)
			return false
		case *syntax.CmdSubst:
			inSubshell(node, node.Stmts)
			return false
		case *syntax.CallExpr:
			if len(node.Args) == 2 && (node.Args[0].Lit() == "cd" || node.Args[0].Lit() == "pushd") {
				from, to := min(int(node.Args[1].Pos().Offset()), len(command)), min(int(node.Args[1].End().Offset()), len(command))
				all = append(all, move{to, entered(all[len(all)-1].dir, command[from:to])})
				return false
			}
		}
		return true
	}
	syntax.Walk(file, visit)
	return all
}

// entered is the directory after a cd from dir to word.
func entered(dir, word string) string {
	word = slashed(strings.Trim(word, `"'`))
	switch {
	case strings.ContainsAny(word, "$`*") || word == "-":
		return ""
	case isAbsolute(word) || dir != "":
		return path.Clean(resolve(dir, word))
	}
	return ""
}

// Shell spells a program and its arguments as one command. A shell that is given a script is that script.
func Shell(arguments []string) string {
	if n := len(arguments); n >= 3 {
		program := strings.TrimSuffix(strings.ToLower(path.Base(slashed(arguments[0]))), ".exe")
		flag := strings.ToLower(arguments[n-2])
		if (strings.HasSuffix(program, "sh") || program == "powershell" || program == "cmd") && program != "ssh" &&
			(flag == "-c" || flag == "-lc" || flag == "-command" || flag == "/c") {
			return arguments[n-1]
		}
	}
	var words []string
	for _, argument := range arguments {
		if argument == "" || strings.ContainsAny(argument, " \t\n\"'\\$`&|;<>()*?[]{}#") {
			argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
		words = append(words, argument)
	}
	return strings.Join(words, " ")
}
