package telemetry

import "dissonance/telemetry/internal/redact"

// Redact replaces keys, tokens and passwords in text with a marker.
func Redact(text string) string { return redact.Text(text) }

// Excerpt is the start of text, redacted, on one line of at most limit characters.
func Excerpt(text string, limit int) string { return redact.Line(text, limit) }
