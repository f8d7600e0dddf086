package ondemand

import (
	"context"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

type ruling string

// rule asks a role for its reason on a point, and then for one of the rulings.
func rule(ctx context.Context, d *Deliberation, p prompt, rulings ...ruling) (run.Remark, error) {
	type reply struct {
		Reason protocol.Sentence `json:"reason"`
		Ruling ruling            `json:"ruling"`
	}
	p.tokens, p.choices = 100, []protocol.Choice{protocol.OneOf(rulings...)}
	got, err := put[reply](ctx, d, d.player(p.role), p, nil)
	return run.Remark{By: p.role, Ruling: string(got.Ruling), Text: string(got.Reason)}, err
}

// orAbsent puts a role's failure on the record in place of its remark.
func orAbsent(remark run.Remark, err error) run.Remark {
	if err != nil {
		return run.Remark{By: remark.By, Ruling: "no ruling", Text: err.Error()}
	}
	return remark
}
