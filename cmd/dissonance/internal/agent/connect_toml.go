package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"dissonance/configs"
	"dissonance/telemetry/ingest"
)

const serverKey = "mcp_servers.dissonance"

type codexServer struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	// Forwarded are variables that Codex would otherwise hold back, and Timeout replaces a minute, which a critique outlasts.
	Forwarded []string `toml:"env_vars,omitempty"`
	Timeout   float64  `toml:"tool_timeout_sec,omitempty"`
}

// editTOMLServers edits lines, so that comments and order stay, and reads the result back to be sure of it.
func editTOMLServers(text string, command []string, undo bool) (string, error) {
	want := &codexServer{Command: command[0], Args: command[1:]}
	if undo {
		want = nil
	}
	found, err := readServer(text)
	if err != nil || sameServer(found, want) {
		return text, err
	}
	switch {
	case undo:
		text = removeServer(text)
	case found == nil:
		text, err = appendServer(text, *want)
	default:
		text, err = mendServer(text, *want)
	}
	if found, failure := readServer(text); err != nil || failure != nil || !sameServer(found, want) {
		return "", errors.New("it does not give each MCP server a table of its own, as in [" + serverKey + "], with a command and args")
	}
	return text, nil
}

func readServer(text string) (*codexServer, error) {
	var file struct {
		Servers struct {
			Own *codexServer `toml:"dissonance"`
		} `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &file)
	if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := wrong.Position()
		err = fmt.Errorf("line %d cannot be read: %w", line, err)
	}
	return file.Servers.Own, err
}

func sameServer(a, b *codexServer) bool {
	return a == b || a != nil && b != nil && a.Command == b.Command && slices.Equal(a.Args, b.Args)
}

func appendServer(text string, server codexServer) (string, error) {
	server.Forwarded, server.Timeout = slices.Concat([]string{"OLLAMA_HOST"}, ingest.Variables(), configs.RouteVariables()), 3600
	body, err := toml.Marshal(server)
	table := "[" + serverKey + "]\n" + string(body)
	if text != "" {
		table = "\n" + table
	}
	return text + strings.ReplaceAll(table, "\n", lineEnd(text)), err
}

func mendServer(text string, server codexServer) (string, error) {
	body, err := toml.Marshal(server)
	command, args, _ := strings.Cut(strings.TrimSpace(string(body)), "\n")
	for _, e := range slices.Backward(serverEntries(text)) {
		if line, ok := map[string]string{serverKey + ".command": command, serverKey + ".args": args}[e.key]; ok {
			text = text[:e.start] + line + text[e.end:]
		}
	}
	return text, err
}

// removeServer takes out the server's lines, and the line break that appendServer put ahead of them.
func removeServer(text string) string {
	at, end := 0, lineEnd(text)
	for _, e := range slices.Backward(serverEntries(text)) {
		_, rest, _ := strings.Cut(text[e.end:], "\n")
		at = strings.LastIndexByte(text[:e.start], '\n') + 1
		text = text[:at] + rest
	}
	if at == len(text) || strings.HasSuffix(text[:at], end+end) {
		return strings.TrimSuffix(text[:at], end) + text[at:]
	}
	return text
}

// An entry is where a table's name, or a key with its value, stands in the text.
type entry struct {
	key        string
	start, end int
}

func serverEntries(text string) (entries []entry) {
	var parser unstable.Parser
	table := ""
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node, key := parser.Expression(), ""
		place := node.Raw
		for parts := node.Key(); parts.Next(); {
			key += "." + string(parts.Node().Data)
			if node.Kind != unstable.KeyValue {
				place = parts.Node().Raw
			}
		}
		if node.Kind == unstable.KeyValue {
			key = table + key
		} else {
			table = key
		}
		if strings.HasPrefix(key+".", "."+serverKey+".") {
			entries = append(entries, entry{key[1:], int(place.Offset), int(place.Offset + place.Length)})
		}
	}
	return entries
}
