package rules

import (
	"strconv"

	"dissonance/telemetry/internal/check"
)

// companions reads "when you change `a`, update `b`", where both are paths.
func (r reading) companions(p *passage) (checks []check.Check) {
	for _, s := range p.sentences {
		if len(s.spans) < 2 {
			continue
		}
		_, s = s.labelled()
		var changed, with phrase
		if parts := s.match("update-when"); parts != nil {
			changed, with = parts[2], parts[1]
		} else if parts := s.match("when-update"); parts != nil {
			changed, with = parts[1], parts[2]
		} else if parts := s.match("comes-with"); parts != nil {
			changed, with = parts[1], parts[2]
		}
		where, ok := r.setting(p)
		if !ok || len(changed.spans) == 0 || s.is("hedged") {
			continue
		}
		if where, ok = r.narrowed(where, changed, p); ok && r.paths(with.spans) != nil {
			checks = append(checks, check.Check{Kind: check.ChangeTogether, Paths: where.paths, With: r.paths(with.spans)})
		}
	}
	return checks
}

// sizes reads a limit on the files of a commit or of a pull request.
func (r reading) sizes(p *passage) (checks []check.Check) {
	for _, s := range p.sentences {
		size := s.match("size")
		if size == nil || s.is("hedged") || s.is("conditional") || !s.is("size-of") || !r.file.everywhere() {
			continue
		}
		c := check.Check{Kind: check.MaxFiles}
		c.Max, _ = strconv.Atoi(size[2].plain)
		if size[1].plain != "" { // the pattern takes only digits
			c.Max--
		}
		if s.match("size-of")[1].plain == "" {
			c.Per = check.PerBranch
		}
		if where, ok := r.setting(p); ok && !where.narrows() {
			checks = append(checks, c)
		}
	}
	return checks
}
