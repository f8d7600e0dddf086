package ingest

// A claudeLine is the parts of a Claude Code transcript's line that events are made of, undecoded.
type claudeLine struct {
	kind, uuid, parent, time, cwd, branch, conversation, agent raw
	sidechain, meta                                            bool
	message, model                                             raw
	inputTokens, outputTokens                                  int64
	blocks                                                     []claudeBlock
	resultAgent                                                raw // the subagent that a result came from
}

// A claudeBlock is text, a tool call or a tool's result.
type claudeBlock struct {
	kind, id, name, input, content raw
	failed                         bool
}

func (l *claudeLine) parse(c *cursor, text []byte) error {
	*l = claudeLine{blocks: l.blocks[:0]}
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
		case "message":
			l.parseMessage(c)
		case "toolUseResult":
			c.object(func(key []byte) {
				if string(key) == "agentId" {
					l.resultAgent = c.value()
				}
			})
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
			c.object(func(key []byte) {
				switch string(key) {
				case "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens":
					l.inputTokens += c.value().number()
				case "output_tokens":
					l.outputTokens = c.value().number()
				}
			})
		case "content":
			if c.peek() == '"' {
				l.blocks = append(l.blocks, claudeBlock{kind: raw(`"text"`), content: c.value()})
			} else {
				c.array(func() { l.blocks = append(l.blocks, parseClaudeBlock(c)) })
			}
		}
	})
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
