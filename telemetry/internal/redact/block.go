package redact

import "strings"

var (
	keyHeader = pattern(`^(?i:-+ ?BEGIN[ A-Z0-9_-]*PRIVATE KEY(?: BLOCK)? ?-+|Private-Lines: \d+)`)
	// keyLine is the next line of a key: past the quotes, escapes, line numbers or armour headers before it.
	keyLine = pattern(`^(?s:(?:\\[nr]|.){0,120}?)([A-Za-z0-9+/]{40,}={0,2})`)
	// keyEnd is the footer, and the short lines that may come before it.
	keyEnd = pattern(`^(?:\\[nr]|[^A-Za-z0-9/]){0,24}((?:[A-Za-z0-9+/=]+(?:\\[nr]|\s)+[+-]?){0,2}?[A-Za-z0-9+/=]*)(?:\\[nr]|[^A-Za-z]){0,24}?` +
		`((?i:-{4,5} ?END[ A-Z0-9_-]*PRIVATE KEY(?: BLOCK)? ?-{4,5}))`)
)

// privateKey takes a key from its header to its footer, or to its last line. A header with no key after it stays.
func (s *search) privateKey(at int) int {
	const reach = 8192
	header := keyHeader().FindString(s.ahead(at, 100))
	if header == "" {
		return at
	}
	pieces, end := []span{{at, at + len(header)}}, at+len(header)
	for {
		line := keyLine().FindStringSubmatchIndex(s.ahead(end, reach))
		if line == nil || wordy(s.text[end+line[2]:end+line[3]]) || strings.Contains(s.text[end:end+line[2]], "BEGIN") {
			break
		}
		pieces, end = append(pieces, span{end + line[2], end + line[3]}), end+line[3]
	}
	if last := keyEnd().FindStringSubmatchIndex(s.ahead(end, 200)); last != nil && (len(pieces) > 1 || last[3] > last[2]) {
		pieces, end = append(pieces, span{end + last[2], end + last[3]}, span{end + last[4], end + last[5]}), end+last[5]
	}
	if len(pieces) > 1 {
		s.takeJoined(pieces)
	}
	return end
}

// takeJoined takes the pieces, and what lies between two of them unless it may be the code that joins them.
func (s *search) takeJoined(pieces []span) {
	for i, piece := range pieces {
		if i > 0 && !strings.ContainsAny(s.text[pieces[i-1].to:piece.from], "\"'`;|&<>(){}") {
			piece.from = pieces[i-1].to
		}
		if piece.from < piece.to {
			s.found = append(s.found, piece)
		}
	}
}

var cookie = pattern(`^;? *[\w.-]+=([^\s;"'` + "`" + `\\)]*)`)

// cookies takes the value of each cookie in a header, and leaves short ones, which are settings.
func (s *search) cookies(at int) int {
	const shortest = 6
	for at += len("cookie:"); ; {
		match := cookie().FindStringSubmatchIndex(s.ahead(at, 8192))
		if match == nil {
			return at
		}
		if match[3]-match[2] >= shortest {
			s.takeIf(anyLiteral, value{span: span{at + match[2], at + match[3]}, quoted: true})
		}
		at += match[1]
	}
}

var (
	manifestData  = pattern(`\b(?:data|stringData):((?:\r?\n[+-]? +[\w.-]+: .*)+)`)
	manifestEntry = pattern(`(?m)^[+-]?( +)[\w.-]+: +`)
)

// manifest takes each value under the data of a Kubernetes Secret, which may come before its kind or after.
func (s *search) manifest(at int) int {
	const reach, divider = 4096, "---\n"
	before := s.behind(at, reach)
	after, _, _ := strings.Cut(s.ahead(at, reach), divider)
	from := at - len(before) + max(0, strings.LastIndex(before, divider))
	for _, data := range manifestData().FindAllStringSubmatchIndex(s.text[from:at+len(after)], -1) {
		entries := manifestEntry().FindAllStringSubmatchIndex(s.text[from+data[2]:from+data[3]], -1)
		for _, entry := range entries {
			if entry[3]-entry[2] < entries[0][3]-entries[0][2] {
				break
			}
			s.takeIf(anyLiteral, s.valueAt(from+data[2]+entry[1]))
		}
	}
	return at + len(after)
}
