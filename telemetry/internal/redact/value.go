package redact

import (
	"slices"
	"strings"
)

// A grade is what a value must look like to be taken for a secret. Each also takes all that those below it take.
type grade string

const (
	// anyLiteral is all but a variable, a placeholder, a path and the like.
	anyLiteral grade = "any"
	// word is a literal that is not code, even if it has only letters.
	word grade = "word"
	// odd has digits or signs among its letters, as a password that a person made up does.
	odd grade = "odd"
	// random is long and has few words in it, as a key that a machine made up does.
	random grade = "random"
)

// A value is what stands where a secret might, without its quotes.
type value struct {
	span
	quoted bool
}

// opening is a quote, perhaps escaped, with what a language puts before it: b"", [""], []byte("").
var opening = pattern(`^(?:[bru]|\[ *|\[\]byte\(|Secret\w*\()?(\\*["'` + "`" + `]|[“‘])`)

// valueAt reads the string or the word at an offset. A word stops where a shell's would, so that the rest still parses.
func (s *search) valueAt(at int) value {
	if match := opening().FindStringSubmatch(s.ahead(at, 24)); match != nil {
		return s.stringAt(at+len(match[0]), match[1])
	}
	end := at
	for ; end < len(s.text); end++ {
		if pair := s.ahead(end, 2); len(pair) == 2 && pair[0] == '\\' && strings.IndexByte("!$#*&;()", pair[1]) >= 0 {
			end++
		} else if pair[0] <= ' ' || strings.IndexByte("\"'`\\;&|<>()", pair[0]) >= 0 {
			break
		}
	}
	text, _, _ := strings.Cut(s.text[at:end], "]]")
	if strings.HasPrefix(s.text[end:], "(") || strings.HasPrefix(s.text[end:], "<") && !strings.HasPrefix(s.text[end:], "</") {
		return value{span: span{at, end}} // a call or a type keeps its last sign
	}
	return value{span: span{at, at + len(strings.TrimRight(text, ".,:]}"))}}
}

// stringAt reads up to the quote that closes one. A quote before a space or a sign is itself the end of a string.
func (s *search) stringAt(at int, quote string) value {
	if quote == "“" || quote == "‘" {
		quote = map[string]string{"“": "”", "‘": "’"}[quote]
	}
	if at == len(s.text) || strings.IndexByte(" \t\r\n\"'`,;)|", s.text[at]) >= 0 {
		return value{span: span{at, at}}
	}
	end := at
	for ; end < len(s.text) && s.text[end] != '\n'; end++ {
		if strings.HasPrefix(s.text[end:], quote) {
			if quote == "`" && strings.Contains(s.text[at:end], " ") {
				return value{span: span{at, at}} // a command, in prose or in a shell
			}
			return value{span{at, end}, true}
		}
		if s.text[end] == '\\' && quote == `"` {
			end++
		}
	}
	// The line was cut short.
	return value{span: s.around(at, func(b byte) bool { return isAlphanumeric(b) || strings.IndexByte("_+/.-", b) >= 0 })}
}

// wholeLine widens the value of a variable that has a line to itself, as in an .env file, where any sign may be in it.
func (s *search) wholeLine(name span, v value) value {
	before := strings.TrimRight(strings.TrimSuffix(s.behind(name.from, 12), "export "), "+ ")
	if before != "" && !strings.HasSuffix(before, "\n") {
		return v
	}
	line, _, _ := strings.Cut(s.ahead(v.from, 512), "\n")
	line = strings.TrimSuffix(line, "\r")
	if len(line) > v.to-v.from && v.to > v.from && !strings.ContainsAny(line, " \t\"'`\\") && !strings.Contains(line, "&&") && !strings.ContainsAny(line[len(line)-1:], ";),") {
		return value{span{v.from, v.from + len(line)}, true}
	}
	return v
}

// takeIf notes a value as a secret, if it is one of that grade.
func (s *search) takeIf(least grade, v value) {
	text := s.text[v.from:v.to]
	if s.standsIn(text) || !v.quoted && s.isCode(v, least) {
		return
	}
	if least == anyLiteral || isRandom(text) || least != random && isOdd(text) || least == word && !describes().MatchString(text) {
		s.found = append(s.found, v.span)
	}
}

var (
	// reference is a variable, a template, a format or a placeholder.
	reference = pattern(`^(?:\$[A-Za-z_]\w*(?:$|[^\w$!@#%^&*])|\$\d$|\$env:|%[\w(.]\w*(?:%|\)s)?$|%[#+]?[sqv]|\{.*\}$|\{\{|\{\w+$|\{\w+\.|\[\w*(?:$|…|\])|<.*>$|--?[a-z-]+(?:$|=)|[*xX.•_#-]+$|(?i:your[_ -]))` +
		`|\$[{(]|#\{|(?:\.\.\.|…|[_-](?:xxx+|XXX+))$|^[A-Z]+(?:_[A-Z]+)+$|^(?i:REDACTED)`)
	// place is a path or an address.
	place = pattern(`^(?:~?/|\.\.?/|[A-Z]:\\|[a-z][a-z0-9+]*://|arn:|(?:env|file):)`)
	// sentence starts with a capital or speaks of the secret, as a message to a user does.
	sentence = pattern(`^[A-Z][a-z']* \w| (?i:password|token|secret|key)s?\b|^(?i:password|token|secret|api key)s? `)
	// describes is a participle or an adverb.
	describes = pattern(`^[a-z-]{2,}(?:ed|ing|ly|able)$`)
	// variable is named for the secret that it holds, or is such a variable's type.
	variable = pattern(`^[*@:]?(?:[a-z_]\w*(?:_pass(?:word)?|Password|_token|_key)|\w*(?:Token|Key|Str|String|Array|Hash))$`)
	// codeFollows goes on with a list, a type or a statement.
	codeFollows = pattern(`^(?:[,)]|<[^/]|;\n|;$| [}|=?+])`)
	// operator is a keyword with its operand after it.
	operator = pattern(`^(?:new|try|not|match|switch|case|impl|dyn|mut|delete|throw|raise|await|yield)[*!?]? +[\w(]`)
	// expression is a name, or a path of them, with the signs that a language puts around them.
	expression = pattern(`^[*!@:]?[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[!?]?(?:\[.*)?$`)
)

// standsIn reports whether text only stands for a secret, or is too short or too common to be one.
func (r *rules) standsIn(text string) bool {
	const shortest = 3
	return len(text) < shortest || strings.Contains(text, Marker) || strings.HasPrefix(Marker, text) || r.common[strings.ToLower(text)] ||
		text[0] == '+' && !isRandom(text) || reference().MatchString(text) || place().MatchString(text) && (wordy(text) || strings.Contains(text, "://")) ||
		strings.Contains(text, " ") && sentence().MatchString(text)
}

// isCode reports whether a word without quotes is a variable, a call or a type.
func (s *search) isCode(v value, least grade) bool {
	text := s.text[v.from:v.to]
	switch {
	case s.ahead(v.to, 1) == "(", strings.HasSuffix(text, "{"), strings.ContainsAny(text[:1], "[{="):
		return true
	case least != anyLiteral && operator().MatchString(s.ahead(v.from, 12)):
		return true
	case least == anyLiteral || !expression().MatchString(text):
		return false
	case strings.ContainsAny(text, ".[:"):
		return !slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".[:", r) }), isRandom)
	case isDigit(text[len(text)-1]) || strings.HasSuffix(text, "!"):
		return false
	}
	return variable().MatchString(text) || !isOdd(text) && !isRandom(text) && (codeFollows().MatchString(s.ahead(v.to, 2)) || len(words(text)) > 1 && s.behind(v.from, 2) == "= ")
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789._") == "" }

func isOdd(text string) bool {
	const shortest = 5
	return len(text) >= shortest && !strings.Contains(text, " ") && strings.ContainsAny(text, "0123456789!@#$%^*") && longestRun(text) >= 3
}

func isRandom(text string) bool {
	const shortest, shortestRun, leastUnsaid = 14, 8, 7
	if len(text) < shortest || strings.Contains(text, " ") || longestRun(text) < shortestRun {
		return false
	}
	said, unsaid := sayable(text)
	return unsaid >= leastUnsaid && said < 2*unsaid
}

// longestRun is the length of the longest run of letters and digits that has a letter.
func longestRun(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > '~' || !isAlphanumeric(byte(r)) }) {
		if !isNumber(run) {
			longest = max(longest, len(run))
		}
	}
	return longest
}

// unsayable has no vowel, or letters that no word has in a row.
var unsayable = pattern(`(?i)^[^aeiouy]*$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouyptc]|[^aeiouynrbd][jxz]|aaa`)

// wordy reports whether most of text's letters and digits are in words that could be said.
func wordy(text string) bool {
	said, unsaid := sayable(text)
	return said >= 2*unsaid
}

// sayable counts the letters and digits at the start of text that are in words that could be said, and the others.
func sayable(text string) (said, unsaid int) {
	const shortestWord, enough = 3, 256
	for _, part := range words(text[:min(len(text), enough)]) {
		if len(part) >= shortestWord && !unsayable().MatchString(part) {
			said += len(part)
		} else {
			unsaid += len(part)
		}
	}
	return said, unsaid
}
