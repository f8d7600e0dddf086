package redact

import "strings"

// A kind is what a word of a name says of the name's value.
type kind string

const (
	password kind = "password"
	secret   kind = "secret"
	token    kind = "token"
	key      kind = "key"
	service  kind = "service"
	same     kind = "same"
	about    kind = "about"
	open     kind = "open"
)

func (k kind) tells() bool { return k != "" && k != same && k != about && k != open }

// A joint is the way in which a name is given its value. They are in the order of the groups of joints.
type joint int

const (
	near     joint = iota // name given: value, or the value on the next line
	assigned              // name = value, "name": value, <name>value
	passed                // ("name", value), name(value), name == value
	said                  // the name is value
	spaced                // name value
)

// gap is white space, with the sign that a diff puts at the start of each line.
const gap = `(?:\n[+-]|\s)`

var joints = pattern(`^(?:` +
	`(["']?: *\r?\n[+-]?\s*| [a-z]{3,}: +| +\| +)` +
	// A block of text; a value under a label of its own; a typed variable; an element; the plain signs.
	`|(" *\{` + gap + `*default *= *|: *[|>][+-]?\r?\n[+-]?\s*|[\\"']*,?\s+[+-]?\s*[\\"']*[vV]alue[\\"']* *[:=] *|[\\"']*,[\\"']*[vV]alue[\\"']*: *` +
	`|(?:: *[\w&]+| +string) += +|</key>` + gap + `*<string>|["']?>` + gap + `*(?:<!\[CDATA\[)?|[\\"'\]*` + "`" + `]*[ \t]*(?::{1,3}=|=>|(?:[?.+]|\?\?|\|\|)=|:-|=|:)\**[ \t]*)` +
	`|([\\"']*, *|\( *|[\\"'\])]* *(?:[=!]==?|\|\||\?\?) *)` +
	`|(` + "`?" + `(?: (?:for|of|to|on)(?: [\w.@'-]+){1,3}?)?(?: (?:is|was)(?: now)?:? +|: +)| (?:to|as) +)` +
	`|([ \t]+))`)

// named takes the value of the telling name at an offset.
func (s *search) named(at int) int {
	const longestName, reach = 100, 80
	place := s.around(at, func(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' })
	name := s.text[place.from:place.to]
	if len(name) > longestName {
		return place.to
	}
	what := s.kindOf(name, s.behind(place.from, len("encryption ")))
	if what == "" {
		return place.to
	}
	how, start, joined := s.jointAt(place.to, reach)
	if !joined {
		return place.to
	}
	v := s.valueAt(start)
	if s.setsVariable(place, start) {
		v = s.wholeLine(place, v)
	}
	if least, wanted := s.gradeFor(what, how, place, v); wanted && !s.labels(name, v) {
		s.takeIf(least, v)
	}
	if !v.quoted && v.to-v.from > longestName {
		return v.to // a chain of names is read once
	}
	return place.to
}

func (s *search) jointAt(at, reach int) (how joint, end int, found bool) {
	rest := s.ahead(at, reach)
	if trimmed := strings.TrimLeft(rest, `"'] `); strings.HasPrefix(trimmed, "==") {
		return passed, at + len(rest) - len(strings.TrimLeft(trimmed, "= ")), true
	}
	match := joints().FindStringSubmatchIndex(rest)
	for how = near; match != nil && how <= spaced; how++ {
		if match[2*how+2] >= 0 {
			return how, at + match[1], true
		}
	}
	return 0, 0, false
}

// kindOf returns the kind of a name's last telling word, as its other words leave it, or "" if it tells nothing.
// In prose, such as "the API key", the word before belongs to the name.
func (r *rules) kindOf(name, before string) kind {
	if strings.HasSuffix(name, ".") || name == "PASS" || name == "PWD" && !strings.HasSuffix(before, ";") {
		return "" // the end of a sentence, a test's result, the shell's folder
	}
	parts := words(strings.TrimRight(name, "0123456789"))
	if earlier := strings.Fields(before); len(parts) == 1 && len(earlier) > 0 && strings.HasSuffix(before, " ") && strings.EqualFold(name, "key") {
		parts = []string{earlier[len(earlier)-1], name}
	}
	weakened := false
	for i := len(parts) - 1; i >= 0; i-- {
		word, previous := strings.ToLower(parts[i]), ""
		if i > 0 {
			previous = strings.ToLower(parts[i-1])
		}
		switch what := r.kindOfWord(previous, word); {
		case what == about, what == key && r.kinds[previous] == open:
			return ""
		case what.tells() && weakened && what != service:
			return key
		case what.tells():
			return what
		case what != same && !isDigit(word[0]):
			weakened = true
		}
	}
	return ""
}

func (r *rules) kindOfWord(previous, word string) kind {
	const shortestEnding = 5
	if what, known := r.kinds[previous+word]; known {
		return what
	}
	if what, known := r.kinds[word]; known {
		return what
	}
	for i := 1; i <= len(word)-shortestEnding; i++ {
		if what := r.kinds[word[i:]]; what.tells() {
			return what
		}
	}
	return ""
}

// gradeFor says what a value must look like to be the secret of its name: the surer the name and the joint, the less.
func (s *search) gradeFor(what kind, how joint, name span, v value) (least grade, wanted bool) {
	sign, flag := s.text[name.to:v.from], s.isFlag(name)
	element := strings.HasPrefix(strings.TrimLeft(sign, `"'`), ">") || strings.HasPrefix(sign, "</")
	switch {
	case how == passed && !v.quoted, element && !strings.HasPrefix(strings.TrimLeft(s.ahead(v.to, 40), "]> \t\r\n+-"), "</"):
		return "", false
	case how == near && what == password && (v.quoted || strings.Contains(sign, "|")):
		return odd, true
	case how == near:
		return random, what != service && !strings.HasPrefix(s.text[v.to:], ":")
	case what == service:
		return random, how == assigned && sign != ":"
	case what == key:
		return random, sign != ":" && (how != spaced || flag)
	case how == assigned && (s.setsVariable(name, v.from) || flag && sign == "=" || element):
		return anyLiteral, what == password || !isNumber(s.text[v.from:v.to])
	case v.quoted && what != token && (how == assigned || flag), v.quoted && what == password && how != passed && !strings.Contains(sign, "`"):
		return anyLiteral, true
	case sign == "=", what == password && (how == assigned || flag || how == said && s.endsSentence(name, v)):
		return word, true
	case how == spaced && !flag && !v.quoted && what != password, how == passed && what != password:
		return random, true
	}
	return odd, true
}

// isFlag tells -name from the first word of a line that a diff removes.
func (s *search) isFlag(name span) bool {
	return s.text[name.from] == '-' && (s.text[name.from+1] == '-' || s.behind(name.from, 1) == " ")
}

// setsVariable reports whether a name and its sign are those of the environment: NAME=, with no spaces.
func (s *search) setsVariable(name span, valueAt int) bool {
	text := s.text[name.from:name.to]
	return s.text[name.to:valueAt] == "=" && text == strings.ToUpper(text)
}

// endsSentence reports whether a value is all that a name is said to be.
func (s *search) endsSentence(name span, v value) bool {
	rest := s.ahead(v.to, 1)
	return strings.Contains(s.text[name.to:v.from], " is") && (rest == "" || rest == "\n" || rest == ".")
}

// labels reports whether a value only says its name again, as a constant or a form's label does.
func (s *search) labels(name string, v value) bool {
	text := s.text[v.from:v.to]
	return len(text) <= 2*len(name) && s.kindOf(text, "") != "" &&
		strings.Contains(strings.ToLower(strings.Join(words(name), "")), strings.ToLower(strings.Join(words(text), "")))
}

// words splits a name at its punctuation, around its numbers and where its case changes.
func words(name string) (parts []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		if i < len(name) && isAlphanumeric(name[i]) && (i == start || !startsWord(name, i)) {
			continue
		}
		if i > start {
			parts = append(parts, name[start:i])
		}
		start = i
		if i < len(name) && !isAlphanumeric(name[i]) {
			start++
		}
	}
	return parts
}

func startsWord(name string, i int) bool {
	return isDigit(name[i]) != isDigit(name[i-1]) ||
		isUpper(name[i]) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
}
