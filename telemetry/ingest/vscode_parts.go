package ingest

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A vscodePart is one piece of a response: text, a call, or the file that the call before it changed.
type vscodePart struct {
	text, edited string
	call         *vscodeCall
	// weight is what it counts as among the records that are held.
	weight int
}

// A vscodeCall is a call as the chat shows it, or as the model made it.
type vscodeCall struct {
	id  string
	use toolUse
	// parent is the call that started the subagent who made this one, and model what a subagent was started on.
	parent, model string
	started       time.Time

	confirmed, refused, failed, exited bool
	code                               int64
	output                             string
}

// size is the bytes of text that a call keeps, if there is one.
func (c *vscodeCall) size() int {
	if c == nil {
		return 0
	}
	return c.use.size() + len(c.id) + len(c.parent) + len(c.model) + len(c.output)
}

func partOf(part gjson.Result) vscodePart {
	switch part.Get("kind").Str {
	case "":
		return vscodePart{text: textEnd(part.Get("value").Str)}
	case "inlineReference":
		return vscodePart{text: short(cmp.Or(firstOf(part, "name", "inlineReference.name").Str, path.Base(firstOf(part, "inlineReference.path", "inlineReference.uri.path").Str)))}
	case "textEditGroup", "notebookEditGroup":
		return vscodePart{edited: short(part.Get("uri.path").Str)}
	case "toolInvocationSerialized":
		if tool := part.Get("toolId").Str; !strings.HasSuffix(tool, "_internal") { // which another tool calls to do its work
			return vscodePart{call: shownCall(tool, part)}
		}
	}
	return vscodePart{}
}

// shownCall reads a call from what the chat shows of it, which is not its arguments.
func shownCall(tool string, part gjson.Result) *vscodeCall {
	const denied, skipped = "0", "5"
	data, confirmation := part.Get("toolSpecificData"), part.Get("isConfirmed")
	c := &vscodeCall{
		id: short(part.Get("toolCallId").Str), use: useOf(copilot, cmp.Or(tool, "tool"), data), parent: short(part.Get("subAgentInvocationId").Str),
		model: short(data.Get("modelName").Str), started: timeOf(part.Get("startedAt")), confirmed: confirmation.Exists(),
		refused: confirmation.Type == gjson.False || confirmation.Get("type").Raw == denied || confirmation.Get("type").Raw == skipped,
		failed:  part.Get("resultError").Str != "" || part.Get("resultError").Bool() || part.Get("resultDetails.isError").Bool(),
	}
	switch {
	case data.Get("kind").Str == "terminal":
		code := data.Get("terminalCommandState.exitCode")
		c.use.does, c.use.dir = runs, short(data.Get("cwd.path").Str)
		c.use.command = strings.Clone(firstOf(data, "commandLine.userEdited", "commandLine.original", "command").Str)
		c.exited, c.code = code.Type == gjson.Number, code.Int()
	case c.use.does == reads || c.use.does == edits:
		part.Get("invocationMessage.uris").ForEach(func(_, uri gjson.Result) bool {
			c.use.paths = withPath(c.use.paths, uri.Get("path").Str)
			return true
		})
	case c.use.does == delegates:
		c.output = textEnd(data.Get("result").Str)
	}
	if c.failed || c.code != 0 {
		c.output = textEnd(cmp.Or(data.Get("terminalCommandOutput.text").Str, part.Get("resultError").Str, part.Get("resultDetails.output.0.value").Str))
	}
	return c
}

// textEnd is a copy of the end of a long text.
func textEnd(text string) string { return strings.Clone(text[max(0, len(text)-maxReport):]) }

// A vscodeResult is what Copilot noted when a request ended.
type vscodeResult struct {
	present               bool
	id, model, shownModel string
	input, output         int64
	// made are the main agent's calls, with the arguments and failures that the chat does not show.
	made []*vscodeCall
}

func (c *vscodeChat) resultOf(result gjson.Result) vscodeResult {
	noted := result.Get("metadata")
	shown, _, _ := strings.Cut(result.Get("details").Str, " •")
	r := vscodeResult{
		present: result.IsObject(), id: short(noted.Get("responseId").Str), model: short(noted.Get("resolvedModel").Str), shownModel: short(shown),
		input:  c.in.tokens(firstOf(result, "metadata.promptTokens", "usage.promptTokens")),
		output: c.in.tokens(firstOf(result, "metadata.outputTokens", "usage.completionTokens")),
	}
	byID := map[string]*vscodeCall{}
	each(noted.Get("toolCallRounds"), func(round gjson.Result) {
		each(round.Get("toolCalls"), func(call gjson.Result) {
			made := &vscodeCall{id: short(call.Get("id").Str), use: useOf(copilot, call.Get("name").Str, call.Get("arguments"))}
			fits := c.in.hold(weight(made.size()))
			if fits {
				r.made, byID[made.id] = append(r.made, made), made
			}
		})
	})
	noted.Get("toolCallResults").ForEach(func(id, told gjson.Result) bool {
		if made := byID[id.Str]; made != nil {
			var text strings.Builder
			flatten(told.Get("content"), &text)
			made.readResult(strings.TrimSpace(text.String()))
			c.in.hold(weight(len(made.output)) - 1)
		}
		return true
	})
	return r
}

// flatten writes the text of a result, which may be a tree of the pieces of a prompt.
func flatten(node gjson.Result, text *strings.Builder) {
	switch {
	case node.Type == gjson.String:
		text.WriteString(node.Str)
	case node.IsArray():
		each(node, func(child gjson.Result) { flatten(child, text) })
	case node.IsObject():
		flatten(firstOf(node, "text", "value", "node", "children"), text)
	}
}

// readResult takes what the model was told, where that shows how the call ended.
func (c *vscodeCall) readResult(text string) {
	last := strings.LastIndexByte(text, '\n') + 1
	number, ended := strings.CutPrefix(text[last:], "Command exited with code ")
	problem, thrown := strings.CutPrefix(text, "ERROR while calling tool: ")
	switch code, err := strconv.ParseInt(number, 10, 64); {
	case c.use.does == runs && ended && err == nil:
		c.exited, c.code, c.output = true, code, textEnd(text[:last])
	case thrown && startsWithAny(problem, "Canceled", "Error: Canceled"):
	case thrown || c.use.does == edits && startsWithAny(text, "String replacement failed", "Applying patch failed"):
		c.failed, c.output = true, textEnd(strings.TrimSuffix(problem, "\nPlease check your input and try again."))
	case c.use.does == delegates:
		c.output = textEnd(text)
	}
}

// completed is the request's parts, with what its result says of each call, and with the calls that failed before they were shown.
func (q *vscodeRequest) completed() (parts []vscodePart) {
	pairs, unshown := q.result.pair(q.parts)
	next := 0
	catchUp := func(until int) {
		for ; next < until; next++ {
			if made := q.result.made[next]; unshown[next] {
				parts = append(parts, vscodePart{call: made})
			}
		}
	}
	var unnamed *vscodeCall // the latest edit, if it names no file
	for _, part := range q.parts {
		if at, paired := pairs[part.call]; paired {
			catchUp(at)
			part.call.take(q.result.made[at])
		}
		if part.call != nil && part.call.use.does == edits {
			unnamed = part.call
			if len(unnamed.use.paths) > 0 {
				unnamed = nil
			}
		} else if unnamed != nil {
			unnamed.use.paths = withPath(unnamed.use.paths, part.edited)
		}
		parts = append(parts, part)
	}
	catchUp(len(q.result.made))
	return parts
}

// pair finds each shown call's place among those that were made. That is by its id or, since
// some versions show another, by its order among those of its kind, if there are as many of each.
func (r vscodeResult) pair(parts []vscodePart) (pairs map[*vscodeCall]int, unshown map[int]bool) {
	pairs, unshown = map[*vscodeCall]int{}, map[int]bool{}
	shown, made, byID := map[toolKind][]*vscodeCall{}, map[toolKind][]int{}, map[string]*vscodeCall{}
	for _, part := range parts {
		if part.call != nil && part.call.id != "" {
			byID[copilotCallID(part.call.id, "")] = part.call
		}
	}
	for at, call := range r.made {
		if same := byID[copilotCallID(call.id, "")]; same != nil {
			pairs[same] = at
		} else {
			made[call.use.does] = append(made[call.use.does], at)
		}
	}
	for _, part := range parts {
		if _, paired := pairs[part.call]; part.call != nil && part.call.parent == "" && !paired {
			shown[part.call.use.does] = append(shown[part.call.use.does], part.call)
		}
	}
	for kind, places := range made {
		worked := slices.DeleteFunc(slices.Clone(places), func(at int) bool { return r.made[at].failed })
		if len(worked) == len(shown[kind]) {
			for _, at := range places {
				unshown[at] = r.made[at].failed
			}
			places = worked
		}
		if len(places) == len(shown[kind]) {
			for i, at := range places {
				pairs[shown[kind][i]] = at
			}
		}
	}
	return pairs, unshown
}

func (c *vscodeCall) take(made *vscodeCall) {
	if len(made.use.paths) > 0 {
		c.use.paths = made.use.paths
	}
	if c.use.does == delegates || c.use.does == loads {
		c.use.delegate = cmp.Or(made.use.delegate, c.use.delegate)
	}
	if !c.exited {
		c.exited, c.code = made.exited, made.code
	}
	c.failed, c.output = c.failed || made.failed, cmp.Or(c.output, made.output)
}
