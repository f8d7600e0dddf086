package rules

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/table"
)

// These lines break no ban on code: one that excuses itself to a linter, and a comment.
const (
	excused   = `nolint|noqa|lint-disable|biome-ignore`
	commented = `^\s*(//|#|/?\*)|` + excused
)

//go:embed data/idioms.tsv
var idiomsTable string

// An idiom is a ban that is worded without its command or code.
type idiom struct {
	sort, meaning string
	words         *regexp.Regexp
}

var idioms = sync.OnceValue(func() (all []idiom) {
	for _, row := range table.Rows(idiomsTable) {
		all = append(all, idiom{row[0], row[2], regexp.MustCompile(`^(?:` + row[1] + `)(?:$|[ ,:])`)})
	}
	return all
})

// idiomIn finds the first idiom that a clause forbids in one of the project's languages, and the words after it.
func (r reading) idiomIn(clause phrase) (found idiom, tail phrase, ok bool) {
	parts := clause.match("forbidding")
	if parts == nil || !opensBan(parts[0]) {
		return found, tail, false
	}
	words := parts[1].spelt()
	for _, found := range idioms() {
		at := found.words.FindStringIndex(words)
		if at == nil || found.sort != "run" && found.sort != "branch" && r.sources(r.file.Folder, languagesNamed(found.sort)) == nil {
			continue
		}
		tail = (phrase{plain: strings.TrimSpace(words[len(strings.TrimRight(words[:at[1]], " ,:")):])})
		if found.sort != "branch" || tail.is("on-branch") {
			return found, tail, true
		}
	}
	return found, tail, false
}

func (r reading) idiomatic(clause phrase) bool {
	_, tail, ok := r.idiomIn(clause)
	return ok && (tail.is("plain-tail") || tail.is("on-branch") || tail.is("place-tail"))
}

func (r reading) idiom(clause phrase, where scope, p *passage) []check.Check {
	found, tail, ok := r.idiomIn(clause)
	switch {
	case !ok:
		return nil
	case found.sort == "run" || found.sort == "branch":
		return r.neverRun(strings.Split(found.meaning, ","), "", tail, where)
	}
	where.languages = languagesNamed(found.sort)
	return r.neverWrite(found.meaning, "", tail, where, p)
}

// codePattern gives the pattern of the lines that use what a span names. It is empty for a bare word, which could be anything.
func codePattern(span string, b ban) string {
	name, _, called := strings.Cut(span, "(")
	name, open := strings.CutSuffix(name, "*")
	switch imported := b.verb == "import" || slices.Contains([]string{"library", "package", "module"}, b.noun) || strings.HasPrefix(span, "node:"); {
	case imported && pattern("module").MatchString(span):
		return `(^\s*(import|from)\s+|(\bfrom|\brequire\(|^\s*(import)?)\s*["'])` + regexp.QuoteMeta(span) + `(["']\)?;?$|/\S+$| import\b|$)`
	case strings.HasPrefix(span, "@ts-") && !strings.Contains(span, " "):
		return regexp.QuoteMeta(span) + `\b`
	case !pattern("identifier").MatchString(span) || !called && (!strings.ContainsAny(name[1:], ".:!") || pattern("file-name").MatchString(name) && name != "console.log"):
		return ""
	}
	fits := regexp.QuoteMeta(name)
	switch {
	case name[0] == '.' || name[0] == '@':
	case strings.ContainsAny(name, ".:!"):
		fits = `\b` + fits
	default:
		fits = `(^|[^\w.])` + fits
	}
	switch {
	case open:
		return fits
	case called || strings.HasSuffix(name, "!"):
		return fits + `\(`
	}
	return fits + `\b`
}

// neverWrite leaves tests out, unless the rule is about them.
func (r reading) neverWrite(fits, instead string, tail phrase, where scope, p *passage) []check.Check {
	c, ok := check.Check{Kind: check.NeverWrite, Pattern: fits, Unless: commented, Instead: instead}, fits != ""
	if strings.HasPrefix(fits, "@ts-") { // it is a comment
		c.Unless = ""
	}
	if parts := tail.match("place-tail"); parts != nil && ok {
		where, ok = r.narrowed(where, parts[1], p)
		tail = parts[2]
	} else if parts := tail.match("outside-tail"); parts != nil && ok {
		var outside scope
		outside, ok = r.narrowed(scope{}, parts[1], p)
		c.Except, tail = outside.paths, parts[2]
	}
	c.Paths = r.code(where, nil)
	if !ok || !tail.is("plain-tail") || len(c.Paths) == 0 {
		return nil
	}
	label, _ := p.labelled()
	switch aboutTests := where.tests || label.is("about-tests") || p.heading.is("about-tests") || p.lead != nil && p.lead.is("about-tests"); {
	case where.production:
		c.Except = slices.Concat(c.Except, testFiles(), []string{"{scripts,examples,tools}"})
	case aboutTests && len(where.paths) == 0 && r.file.everywhere():
		c.Paths, c.Except = testFiles(), append(c.Except, "*.{md,json,jsonl,txt,snap}")
	case !aboutTests && !slices.ContainsFunc(c.Paths, pattern("about-tests").MatchString):
		c.Except = append(c.Except, testFiles()...)
	}
	return []check.Check{c}
}

// bannedMeans reads "never read `a.json` with `os.ReadFile`", which only a line with both breaks.
func (r reading) bannedMeans(clause phrase, where scope) []check.Check {
	parts := clause.match("ban-means")
	if parts == nil || !opensBan(parts[0]) {
		return nil
	}
	means, objects := codePattern(parts[2].spans[0], ban{}), slices.Clone(parts[1].spans)
	for i, object := range objects {
		objects[i] = regexp.QuoteMeta(object)
	}
	if means == "" {
		return nil
	}
	return r.neverWrite(means+".*("+strings.Join(objects, "|")+")", "", phrase{}, where, &passage{heading: &passage{}})
}

// bannedSample reads a ban on some use of a library. What it bans is the code that its section both names in prose
// and shows as wrong, and does not show as right.
func (r reading) bannedSample(clause phrase, where scope, p *passage) []check.Check {
	if !clause.is("sample-ban") {
		return nil
	}
	wrong, right := verdicts(p.heading.samples)
	var patterns []string
	for other := p; other != nil && other.heading == p.heading; other = other.next {
		for _, span := range other.spans {
			name, _, _ := strings.Cut(span, "(")
			if fits := codePattern(span, ban{}); fits != "" && strings.Contains(wrong, name) && !strings.Contains(right, name) && !slices.Contains(patterns, fits) {
				patterns = append(patterns, fits)
			}
		}
	}
	return r.neverWrite(strings.Join(patterns, "|"), "", phrase{}, where, p)
}

// verdicts parts samples of code by the comments that call them wrong or right.
func verdicts(samples []string) (wrong, right string) {
	for _, sample := range samples {
		isWrong := false
		for line := range strings.Lines(sample) {
			isWrong = pattern("wrong").MatchString(line) || isWrong && !pattern("right").MatchString(line)
			if isWrong {
				wrong += line
			} else {
				right += line
			}
		}
	}
	return wrong, right
}
