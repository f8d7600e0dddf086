package telemetry

import "dissonance/telemetry/internal/rules"

type (
	// A WrittenRule is one rule of a project's instructions.
	WrittenRule = rules.Rule
	// A RuleVerdict says how a rule fared in a window.
	RuleVerdict = rules.Verdict
	// A RuleStatus is that verdict in a word.
	RuleStatus = rules.Status
	// A RuleAudit holds the verdicts on all of a project's rules.
	RuleAudit = rules.Audit
	// A ProposedCheck is one that a model wrote for a rule.
	ProposedCheck = rules.Proposal
)

// The statuses of a rule.
const (
	RuleBroken    = rules.Broken
	RuleStale     = rules.Stale
	RuleKept      = rules.Kept
	RuleUnused    = rules.Unused
	RuleUnchecked = rules.Unchecked
)

// Passages splits a Markdown text into its paragraphs, list items, table rows and lines of commands.
func Passages(text string) []rules.Passage { return rules.Passages(text) }

// NewDemand reads what a proposed rule asks for, to set it against the written ones.
func NewDemand(text string, checks []Check) rules.Demand { return rules.NewDemand(text, checks) }

// AuditRules judges the written rules on the census's window. It needs only the material and the commits.
func (c *Census) AuditRules(proposed []ProposedCheck) RuleAudit {
	c.history.Link()
	audit := c.history.Rules().Audit(c.window.Since, c.window.Until, proposed...)
	if c.history.Unseen != "" {
		audit.Notes = append(audit.Notes, c.history.Unseen)
	}
	return audit
}

// WrittenRules are those that stood at the end of the census's window. It needs only the states.
func (c *Census) WrittenRules() []WrittenRule { return c.history.Rules().Rules(c.window.Until) }
