package ingest

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

const copilotVSCode = "copilot-vscode"

// vscodeFormat is a chat of Copilot's in VS Code: one document, or a log of the changes to one.
func vscodeFormat() format {
	return format{
		name: copilotVSCode,
		recognises: func(h head) bool {
			return h.has("requests", "responderusername") || h.has("requests", "sessionid", "creationdate") ||
				h.has("kind", "v") && h.get("kind").Raw == "0" && firstOf(h.get("v"), "creationDate", "sessionId", "requests", "responderUsername").Exists()
		},
		read:   readVSCode,
		homes:  vscodeHomes,
		origin: func(in *input) string { return vscodeFolder(in.path) },
	}
}

func vscodeHomes() (homes []string) {
	var editors []string
	if portable := os.Getenv("VSCODE_PORTABLE"); portable != "" {
		editors = append(editors, filepath.Join(portable, "user-data"))
	}
	usual, _ := os.UserConfigDir() // with no home folder there is none
	if data := cmp.Or(os.Getenv("VSCODE_APPDATA"), usual); data != "" {
		for _, product := range [...]string{"Code", "Code - Insiders", "Code - OSS", "VSCodium"} {
			editors = append(editors, filepath.Join(data, product))
		}
	}
	for _, editor := range editors {
		homes = append(homes, inEach(filepath.Join(expand(editor), "User", "workspaceStorage"), "chatSessions")...)
	}
	return homes
}

// vscodeFolder is the folder, on this machine, that was open in the window of a chat. Of several, it is the first.
func vscodeFolder(chat string) string {
	local := func(uri gjson.Result) string {
		if !strings.HasPrefix(uri.Str, "file:///") {
			return ""
		}
		return filepath.FromSlash(scribe.Resolve("", uri.Str))
	}
	window := smallDocument(filepath.Join(filepath.Dir(filepath.Dir(chat)), "workspace.json"))
	workspace := local(window.Get("workspace"))
	if workspace == "" {
		return local(window.Get("folder"))
	}
	return filepath.FromSlash(scribe.Resolve(filepath.Dir(workspace), smallDocument(workspace).Get("folders.0.path").Str))
}

// smallDocument is the JSON in a file of settings. One that cannot be read holds nothing.
func smallDocument(path string) gjson.Result {
	text, _ := configs.ReadFile(path, maxNote)
	_, object, _ := strings.Cut(string(text), "{") // past a byte order mark or a comment
	return gjson.Parse("{" + object)
}

func readVSCode(in *input) error {
	d := newDialogue(in, copilot)
	chat := vscodeChat{in: in, seen: map[string]*vscodeRequest{}}
	err := in.values(chat.apply)
	if in.onDisk {
		d.now.Dir = cmp.Or(vscodeFolder(in.path), in.root)
	}
	for i, request := range chat.all {
		d.now.Conversation = cmp.Or(chat.id, in.conversation, chat.all[0].id)
		// The last request is read once it has ended, since its result says what it is a copy of, and how its calls went.
		if (request.result.present || i < len(chat.all)-1) && !request.time.IsZero() {
			request.tell(&d)
		}
	}
	d.emitTo(in)
	return cmp.Or(err, in.overflow())
}

// tell gives a dialogue the person's message and all that came of it.
func (q *vscodeRequest) tell(d *dialogue) {
	id := "copilot:" + q.id
	if len(q.result.id) >= uniqueID { // a fork gives its copy of a request another id, and keeps this
		id = "copilot:" + q.result.id
	} else if len(q.id) < uniqueID {
		id += "@" + d.now.Conversation
	}
	d.now.Time, d.now.Subagent = q.time, ""
	if !q.automatic {
		d.typed(id+":request", q.text)
	}
	model := cmp.Or(q.result.model, namedModel(q.model), namedModel(q.result.shownModel))
	d.model = model
	if len(q.parts) > 0 {
		turn := d.event(id, telemetry.Turn)
		turn.InputTokens, turn.OutputTokens = cmp.Or(q.input, q.result.input), cmp.Or(q.output, q.result.output)
	}
	subagents := map[string]*vscodeCall{}
	var said strings.Builder
	for i, part := range q.completed() {
		call := part.call
		if call == nil {
			said.WriteString(part.text)
			continue
		}
		d.advance(call.started)
		d.now.Subagent, d.model = call.parent, model
		if call.parent == "" {
			said.Reset()
			subagents[call.id] = call
		} else if parent := subagents[call.parent]; parent != nil {
			d.role, d.model = parent.use.delegate, cmp.Or(parent.model, model)
		}
		call.tell(d, copilotCallID(cmp.Or(call.id, strconv.Itoa(i)), id), id)
	}
	d.now.Subagent = ""
	d.advance(q.time)
	d.scribe.Said(d.now, id, said.String())
}

func (c *vscodeCall) tell(d *dialogue, id, reply string) {
	switch call := d.called(id, reply, c.use); {
	case c.refused:
		d.rejected(call, "")
	case c.exited:
		d.exited(call, c.code, c.output)
	case c.failed:
		d.failed(call, c.output)
	case !c.confirmed:
	case c.use.does == runs:
		succeed(call) // how the command ended is not known
	default:
		d.succeeded(call)
		if c.use.does == delegates {
			d.reported(call, c.output)
		}
	}
}
