package ingest

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

const (
	cursorAgent       = "cursor"
	cursorTranscripts = "agent-transcripts"
)

// cursorFormat is Cursor's transcript. It has no ids, no results and no model, and times only on the person's messages.
func cursorFormat() format {
	return format{
		name: cursorAgent,
		recognises: func(h head) bool {
			return h.has("role", "message") && !h.has("uuid") && !h.has("kind") && h.get("message").IsObject() && !h.get("type").Exists()
		},
		read: readCursor,
		homes: func() []string {
			return inEach(filepath.Join(expand(cmp.Or(os.Getenv("CURSOR_DATA_DIR"), inHome(".cursor"))), "projects"), cursorTranscripts)
		},
		origin: cursorOrigin,
	}
}

// A cursorRow is one message.
type cursorRow struct {
	user bool
	// text is the person's query, or the end of the agent's reply.
	text string
	// stamp is the minute that a person's message states.
	stamp time.Time
	calls []cursorCall
}

type cursorCall struct {
	toolUse
	// prompt is a digest of what a subagent was asked.
	prompt string
}

func cursorRowOf(line gjson.Result) (row cursorRow) {
	content := line.Get("message.content")
	row.user = line.Get("role").Str == "user"
	if text := proseOf(content); row.user {
		preamble, query, _ := strings.Cut(text, "<user_query>")
		row.stamp = cursorTime(scribe.Inside(preamble, "timestamp"))
		if end := strings.LastIndex(query, "</user_query>"); end >= 0 {
			text = query[:end]
		}
		row.text = textStart(strings.TrimSpace(text))
	} else {
		row.text = textEnd(strings.TrimSuffix(strings.TrimSpace(text), "[REDACTED]")) // which stands for its thinking
	}
	each(content, func(block gjson.Result) {
		if block.Get("type").Str == "tool_use" && len(row.calls) <= maxHeld {
			call := cursorCall{toolUse: useOf(cursorAgent, block.Get("name").Str, block.Get("input"))}
			if call.does == delegates {
				call.prompt = telemetry.Digest(textStart(strings.TrimSpace(block.Get("input.prompt").Str)))
			}
			row.calls = append(row.calls, call)
		}
	})
	return row
}

var cursorStamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\pL+, (\pL{3})\pL* (\d+, \d{4}),? (?:at )?(\d+:\d\d)[\s\x{202f}]*([AP]M) \((?:UTC|GMT)(?:([+-])(\d\d?)(?::(\d\d))?)?\)$`)
})

// cursorTime reads a time such as "Friday, May 8, 2026, 6:05 AM (UTC+5:30)". Any other text gives zero.
func cursorTime(text string) time.Time {
	m := cursorStamp().FindStringSubmatch(short(text))
	if m == nil {
		return time.Time{}
	}
	local, err := time.Parse("Jan 2, 2006 3:04 PM", strings.Join(m[1:5], " "))
	offset, _ := time.ParseDuration(m[5] + "0" + m[6] + "h0" + m[7] + "m") // the pattern lets only digits through
	if at := local.Add(-offset); err == nil && at.Unix() > 0 {
		return at
	}
	return time.Time{}
}

func cursorRows(in *input) (rows []cursorRow, err error) {
	err = in.values(func(value raw) error {
		line := gjson.ParseBytes(value)
		kind := firstOf(line, "role", "type").Str
		in.countRow(kind)
		if kind != "user" && kind != "assistant" {
			return nil
		}
		row := cursorRowOf(line)
		in.hold(weight(len(row.text)))
		for _, call := range row.calls {
			in.hold(weight(call.size()))
		}
		rows = append(rows, row)
		if !row.stamp.IsZero() {
			in.at(row.stamp)
		}
		return nil
	})
	return rows, err
}

// cursorTimes dates each row just after the one before, or at its stamp. The first goes by the first stamp, or else by saved.
func cursorTimes(rows []cursorRow, saved time.Time) []time.Time {
	for i := len(rows) - 1; i >= 0; i-- {
		saved = cmp.Or(rows[i].stamp, saved)
	}
	if saved.IsZero() {
		return nil
	}
	times := make([]time.Time, len(rows))
	for i, row := range rows {
		if row.stamp.After(saved) {
			saved = row.stamp
		}
		times[i], saved = saved, saved.Add(time.Millisecond)
	}
	return times
}

func readCursor(in *input) error {
	d := newDialogue(in, cursorAgent)
	rows, err := cursorRows(in)
	if len(rows) == 0 || in.overflow() != nil {
		d.emitTo(in)
		return err
	}
	id, parent, subagent := cursorIdentity(in, rows[0])
	times := cursorTimes(rows, in.savedAt())
	d.now.Conversation = cmp.Or(parent, id)
	if subagent {
		d.now.Subagent = id
	}
	if asked, role := cursorAsked(in, parent, rows[0].text); !asked.IsZero() {
		d.role = role
		for i := range times { // all before the parent's next row
			times[i] = asked.Add(time.Duration(i+1) * time.Nanosecond)
		}
	}
	if times == nil {
		in.warnings = append(in.warnings, in.path+" is left out, since nothing says when it was written; import the transcript from Cursor's own folder")
	}
	if in.onDisk && d.scribe != nil {
		d.now.Dir = cmp.Or(cursorFolder(in.path, rows...), in.root)
	}
	for i, at := range times {
		d.now.Time = at
		rows[i].tell(&d, "cursor:"+id+":"+strconv.Itoa(i))
	}
	d.emitTo(in)
	return cmp.Or(err, in.overflow())
}

func (row cursorRow) tell(d *dialogue, id string) {
	const builtPlan = "Implement the plan as specified, it is attached" // which a button sends, after the plan's name
	if row.user {
		if !strings.Contains(row.text, builtPlan) {
			d.typed(id, row.text)
		}
		return
	}
	d.event(id, telemetry.Turn)
	d.scribe.Said(d.now, id, row.text)
	for i, call := range row.calls {
		d.called(id+":"+strconv.Itoa(i), id, call.toolUse)
	}
}

var uuid = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`) })

// cursorIdentity takes a transcript's id from its name, or else from how it begins.
// A subagent's is in a folder under its parent's, except in Entire's checkpoints, which do not say whose it is.
func cursorIdentity(in *input, first cursorRow) (id, parent string, subagent bool) {
	name, folder := filepath.Base(in.path), filepath.Dir(in.path)
	id = cmp.Or(uuid().FindString(name), in.conversation, telemetry.Digest(first.stamp.String()+first.text))
	if filepath.Base(folder) == "subagents" {
		parent = filepath.Base(filepath.Dir(folder))
	}
	return id, parent, parent != "" || !in.onDisk && strings.HasPrefix(name, "agent-")
}

// cursorAsked finds when a subagent's parent gave it its prompt, and as what.
func cursorAsked(in *input, parent, prompt string) (at time.Time, role string) {
	if parent == "" || !in.onDisk {
		return at, ""
	}
	path := filepath.Join(filepath.Dir(filepath.Dir(in.path)), parent+".jsonl")
	above := &input{Reader: bufio.NewReaderSize(nil, headSize), ctx: in.ctx, path: path, source: cursorAgent, skipsLong: true}
	var rows []cursorRow
	_ = above.open(func() (err error) { // a transcript that is not there, or cannot be read, asked nothing
		rows, err = cursorRows(above)
		return err
	})
	wanted := telemetry.Digest(prompt)
	for i, at := range cursorTimes(rows, above.savedAt()) {
		for _, call := range rows[i].calls {
			if call.prompt == wanted {
				return at, call.delegate
			}
		}
	}
	return at, ""
}

// savedAt is when a transcript was last written, if that is known.
func (in *input) savedAt() time.Time {
	if info, err := os.Stat(in.path); err == nil && in.onDisk {
		return info.ModTime().UTC().Truncate(time.Millisecond)
	}
	return in.saved
}
