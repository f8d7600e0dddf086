package run

import (
	"encoding/json"
	"time"
)

// A Call is one request to a model and what came of it, as the journal holds it.
type Call struct {
	// Key names the question. Tries at the same question share it.
	Key string `json:"key"`
	// Round counts the times that the run was resumed after a failure.
	Round    int       `json:"round,omitempty"`
	Step     string    `json:"step"`
	Role     string    `json:"role"`
	Model    string    `json:"model"`
	Digest   string    `json:"digest,omitempty"`
	Lineages []string  `json:"lineages,omitempty"`
	Seed     int       `json:"seed"`
	Time     time.Time `json:"time"`

	System string          `json:"system"`
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema,omitempty"`
	// Shortened counts the times that the evidence was cut down to fit the context.
	Shortened int    `json:"shortened,omitempty"`
	Reply     string `json:"reply"`
	// Yes is the probability of that answer, where the reply is one token and the server gave it.
	Yes *float64 `json:"yes,omitempty"`
	// Error says why the reply did not count. Fault is its kind where the call itself failed.
	Error string `json:"error,omitempty"`
	Fault string `json:"fault,omitempty"`

	PromptTokens int     `json:"prompt_tokens"`
	OutputTokens int     `json:"output_tokens"`
	Seconds      float64 `json:"seconds"`
	LoadSeconds  float64 `json:"load_seconds,omitempty"`
	Dollars      float64 `json:"cost_usd,omitempty"`
}
