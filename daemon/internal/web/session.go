package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	linkLife    = 5 * time.Minute
	sessionLife = 30 * 24 * time.Hour
)

// A pass is a cookie, known by the path that it is sent to.
//
// Browsers send a host's cookies to all of its ports, and so to any development server that an
// agent runs. Such a server sees only the pass to read, which grants no more than the agents' token.
type pass string

const (
	toRead pass = "/"
	toAct  pass = "/act/"
)

// LinkRequest asks for a link to the inbox.
type LinkRequest struct {
	Run string `json:"run,omitempty" jsonschema:"The id of the run to open. The default is the inbox."`
}

// A Link lets one browser into the inbox.
type Link struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

type unusedLink struct {
	target  string
	expires time.Time
}

func (s *Server) postLink(w http.ResponseWriter, r *http.Request) error {
	asked, err := readJSON[LinkRequest](w, r)
	if err != nil {
		return err
	}
	code, link := rand.Text(), unusedLink{"/", time.Now().UTC().Add(linkLife).Truncate(time.Second)}
	if asked.Run != "" {
		link.target = "/runs/" + url.PathEscape(asked.Run)
	} else if project := projectRef(r); project != "" {
		link.target += "?project=" + url.QueryEscape(project)
	}
	s.linking.Lock()
	defer s.linking.Unlock()
	maps.DeleteFunc(s.links, func(_ string, l unusedLink) bool { return time.Now().After(l.expires) })
	s.links[code] = link
	return reply(w, http.StatusCreated, Link{"http://" + r.Host + "/enter/" + code, link.expires})
}

// enter spends a link on the two passes.
func (s *Server) enter(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead { // a preview must not spend it
		return
	}
	s.linking.Lock()
	link := s.links[r.PathValue("code")]
	delete(s.links, r.PathValue("code"))
	s.linking.Unlock()
	if time.Now().After(link.expires) {
		s.locked(w, r, "This link has been used, or has lapsed")
		return
	}
	expiry := strconv.FormatInt(time.Now().Add(sessionLife).Unix(), 10)
	for p, sameSite := range map[pass]http.SameSite{toRead: http.SameSiteLaxMode, toAct: http.SameSiteStrictMode} {
		http.SetCookie(w, &http.Cookie{
			Name: s.cookieName(p), Value: expiry + "." + s.sign(p, expiry), Path: string(p),
			MaxAge: int(sessionLife.Seconds()), HttpOnly: true, SameSite: sameSite,
		})
	}
	http.Redirect(w, r, link.target, http.StatusSeeOther)
}

// sign keys passes to the owner's token, so that they outlast a restart and end when it is replaced.
func (s *Server) sign(p pass, text string) string {
	mac := hmac.New(sha256.New, []byte(s.tokens.Owner))
	mac.Write([]byte(string(p) + " " + text))
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs between blackboards, whose inboxes may share a host.
func (s *Server) cookieName(p pass) string { return "dissonance-" + s.sign(p, "name")[:8] }

func (s *Server) holds(r *http.Request, p pass) bool {
	cookie, err := r.Cookie(s.cookieName(p))
	if err != nil {
		return false
	}
	expiry, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && time.Now().Unix() < seconds && same(signature, s.sign(p, expiry))
}
