package ingest

import (
	"github.com/tidwall/gjson"
)

// A claudeLine is the parts of a Claude Code transcript's line that events and steps are made of, undecoded.
type claudeLine struct {
	kind, uuid, parent, time, cwd, branch, conversation, agent raw
	sidechain, meta                                            bool
	// entry is how the program was started, and origin and source say who wrote a message.
	entry, origin, source   raw
	message, model, request raw
	used                    claudeUsage
	// advisers are the other models that a reply consulted.
	advisers []claudeUsage
	blocks   []claudeBlock
	// resultAgent is the subagent that a result came from, and resultTask the task that a command goes on as.
	resultAgent, resultTask raw
	// operation is what happened to the queue of messages, and attachment the kind of an attachment.
	operation, attachment raw
	// content is a message in that queue, or taken from it.
	content raw
}

// A claudeUsage is the tokens of one request.
type claudeUsage struct {
	kind, model   raw
	input, output int64
	// misread is a count that is no number.
	misread raw
}

func (u *claudeUsage) count(value raw) int64 {
	n, readable := value.tokens()
	if !readable {
		u.misread = value
	}
	return n
}

// A claudeBlock is text, a tool call or a tool's result.
type claudeBlock struct {
	kind, id, name, input, content raw
	failed                         bool
}

func (l *claudeLine) parse(c *cursor, text []byte) error {
	*l = claudeLine{blocks: l.blocks[:0], advisers: l.advisers[:0]}
	return c.walk(text, func(key []byte) {
		switch string(key) {
		case "type":
			l.kind = c.value()
		case "uuid":
			l.uuid = c.value()
		case "parentUuid":
			l.parent = c.value()
		case "timestamp":
			l.time = c.value()
		case "cwd":
			l.cwd = c.value()
		case "gitBranch":
			l.branch = c.value()
		case "sessionId":
			l.conversation = c.value()
		case "agentId":
			l.agent = c.value()
		case "isSidechain":
			l.sidechain = c.value().isTrue()
		case "isMeta", "isCompactSummary":
			l.meta = c.value().isTrue() || l.meta
		case "planContent":
			l.meta = c.value().String() != "" || l.meta
		case "message":
			l.parseMessage(c)
		case "toolUseResult":
			c.object(func(key []byte) {
				switch string(key) {
				case "agentId":
					l.resultAgent = c.value()
				case "backgroundTaskId":
					l.resultTask = c.value()
				}
			})
		case "attachment":
			c.object(func(key []byte) { l.parseAttachment(c, key) })
		case "requestId":
			l.request = c.value()
		case "entrypoint":
			l.entry = c.value()
		case "origin":
			l.origin = c.value()
		case "promptSource":
			l.source = c.value()
		case "operation":
			l.operation = c.value()
		case "content":
			l.content = c.value()
		}
	})
}

func (l *claudeLine) parseMessage(c *cursor) {
	c.object(func(key []byte) {
		switch string(key) {
		case "id":
			l.message = c.value()
		case "model":
			l.model = c.value()
		case "usage":
			l.used = l.parseUsage(c)
		case "content":
			if c.peek() == '"' {
				l.blocks = append(l.blocks, claudeBlock{kind: raw(`"text"`), content: c.value()})
			} else {
				c.array(func() { l.blocks = append(l.blocks, parseClaudeBlock(c)) })
			}
		}
	})
}

func (l *claudeLine) parseUsage(c *cursor) (used claudeUsage) {
	c.object(func(key []byte) {
		switch string(key) {
		case "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens":
			used.input += used.count(c.value())
		case "output_tokens":
			used.output = used.count(c.value())
		case "type":
			used.kind = c.value()
		case "model":
			used.model = c.value()
		case "iterations":
			// The totals hold the reply's own iterations, and leave out an adviser's.
			c.array(func() {
				if iteration := l.parseUsage(c); iteration.kind.is("advisor_message") {
					l.advisers = append(l.advisers, iteration)
				}
			})
		}
	})
	return used
}

func (l *claudeLine) parseAttachment(c *cursor, key []byte) {
	switch string(key) {
	case "type":
		l.attachment = c.value()
	case "prompt":
		l.content = c.value()
	case "origin":
		l.origin = c.value()
	case "isMeta":
		l.meta = c.value().isTrue() || l.meta
	case "commandMode":
		l.meta = !c.value().is("prompt") || l.meta
	}
}

// byPerson reports whether nothing about a message's line says that a program wrote it.
func (l *claudeLine) byPerson() bool {
	origin := gjson.GetBytes(l.origin, "kind").Str
	if l.meta || l.sidechain || origin != "" && origin != "human" || l.source.is("system") {
		return false
	}
	return origin == "human" || l.source.is("typed") || !l.headless()
}

// headless reports whether a script started the program, with `claude -p` or through an SDK.
func (l *claudeLine) headless() bool {
	return l.entry.startsWith("sdk") || l.entry.is("mcp") || l.entry.is("claude-code-github-action")
}

func parseClaudeBlock(c *cursor) (b claudeBlock) {
	c.object(func(key []byte) {
		switch string(key) {
		case "type":
			b.kind = c.value()
		case "id", "tool_use_id":
			b.id = c.value()
		case "name":
			b.name = c.value()
		case "input":
			b.input = c.value()
		case "content", "text":
			b.content = c.value()
		case "is_error":
			b.failed = c.value().isTrue()
		}
	})
	return b
}
