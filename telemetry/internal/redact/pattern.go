package redact

import (
	"regexp"
	"strings"
)

// A shape is a row of secrets.tsv.
type shape struct {
	grade   grade
	pattern func() *regexp.Regexp
}

func (p shape) find(s *search, at int) int {
	const shortest = 12
	word := s.around(at, func(b byte) bool { return b > ' ' && b != '"' && b != '\'' && b != '`' && b != '\\' })
	if word.to-word.from < shortest {
		return word.to
	}
	for _, match := range p.pattern().FindAllStringSubmatchIndex(s.text[word.from:word.to], -1) {
		s.takeIf(p.grade, value{span: span{word.from + match[len(match)-2], word.from + match[len(match)-1]}, quoted: true})
	}
	return word.to
}

// A lead is a row of leads.tsv.
type lead struct {
	grade   grade
	pattern func() *regexp.Regexp
}

// arguments matches as few as it can of a command's arguments, over continued lines.
const arguments = `(?: +(?:\\\r?\n\s*|[^\s|;&"']|"[^"]*"|'[^']*')*)*? *`

func (p lead) find(s *search, at int) int {
	const reach = 600
	first, text := s.around(at, isAlphanumeric), s.ahead(at, reach)
	if first.from < at {
		return first.to
	}
	if again := strings.Index(text[1:], s.text[at:first.to]+" "); again >= 0 && !isAlphanumeric(text[again]) {
		text = text[:again+1] // the rest is looked at from there
	}
	if match := p.pattern().FindStringSubmatchIndex(text); len(match) > 2 {
		s.takeIf(p.grade, s.valueAt(at+match[2]))
	} else if match != nil {
		s.takeIf(p.grade, s.valueAt(at+match[1]))
	}
	return at
}

// around returns the run of bytes at an offset, less the letter of an escape such as \n that it starts with.
func (s *search) around(at int, within func(byte) bool) span {
	run := span{at, at}
	for run.from > 0 && within(s.text[run.from-1]) {
		run.from--
	}
	for run.to < len(s.text) && within(s.text[run.to]) {
		run.to++
	}
	if run.from > 0 && run.from < at && s.text[run.from-1] == '\\' && strings.IndexByte("nrt", s.text[run.from]) >= 0 {
		run.from++
	}
	return run
}

// ahead is the text from an offset, up to a number of bytes.
func (s *search) ahead(at, most int) string { return s.text[at:min(len(s.text), at+most)] }

// behind is the text before an offset, up to a number of bytes.
func (s *search) behind(at, most int) string { return s.text[max(0, at-most):at] }

func isLower(b byte) bool        { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool        { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isAlphanumeric(b byte) bool { return isLower(b) || isUpper(b) || isDigit(b) }
