package protocol

import (
	"context"
	"slices"

	"dissonance/assembly/run"
)

type ruling string

// plainly is the ruling as a model is offered it, since KILL can be read as a verdict on the document.
func (r ruling) plainly() ruling {
	switch r {
	case kill:
		return "the objection is mistaken"
	case wound:
		return "the objection is vague"
	case survive:
		return "the objection is right"
	}
	return r
}

// rule asks a role for one of the rulings on a point, and its reason.
func rule(ctx context.Context, h *Hearing, p prompt, rulings ...ruling) (run.Remark, error) {
	type reply struct {
		Ruling ruling   `json:"ruling"` // first, or a small model rules on its own reason
		Reason sentence `json:"reason"`
	}
	var offered []ruling
	for _, r := range rulings {
		offered = append(offered, r.plainly())
	}
	p.tokens, p.choices = 100, []choice{oneOf(offered...)}
	got, err := put[reply](ctx, h, h.player(p.role), p, nil)
	if err != nil {
		return run.Remark{By: p.role}, err
	}
	return run.Remark{By: p.role, Ruling: string(rulings[slices.Index(offered, got.Ruling)]), Text: string(got.Reason)}, nil
}

// orAbsent puts a role's failure on the record in place of its remark.
func orAbsent(remark run.Remark, err error) run.Remark {
	if err != nil {
		return run.Remark{By: remark.By, Ruling: "no ruling", Text: err.Error()}
	}
	return remark
}
