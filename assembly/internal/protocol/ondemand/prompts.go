package ondemand

import (
	"embed"

	"dissonance/assembly/internal/protocol"
)

//go:embed prompts/*.tmpl
var promptFiles embed.FS

var prompts = protocol.NewPrompts(promptFiles)
