package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// contentPolicy lets a page load the server's own files and nothing else: no inline script or style, and no framing.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard refuses what another web site could make a browser send.
func (s *Server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !s.knowsHost(r):
			s.fail(w, r, refuse(http.StatusForbidden, "the host %.80q is not this server's; use localhost, or the address given to --listen", r.Host))
		case origins.Check(r) != nil:
			s.fail(w, r, refuse(http.StatusForbidden, "the request came from a page of another origin; use the inbox, or a client that is not a browser"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knowsHost stops DNS rebinding, in which a site points a name of its own at this machine.
// The port is not compared, so that a tunnel may forward another.
func (s *Server) knowsHost(r *http.Request) bool {
	host := strings.TrimSuffix(hostOf(r.Host), ".")
	var reached netip.Addr
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		reached = local.AddrPort().Addr().Unmap()
	}
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || address == reached) {
		return true
	}
	if host == "localhost" || host != "" && host == hostOf(s.Listen) {
		return true
	}
	machine, err := os.Hostname()
	return err == nil && !reached.IsLoopback() && strings.EqualFold(host, machine)
}

func hostOf(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }

// A role is what the holder of a token may do. Each may do all that the one before may.
type role int

const (
	anyone role = iota
	agent
	owner
)

func (s *Server) roleOf(r *http.Request) role {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
		return anyone
	case same(token, s.tokens.Owner):
		return owner
	case same(token, s.tokens.Agent):
		return agent
	}
	return anyone
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// authenticate asks for a token before it says whether a route exists.
func (s *Server) authenticate(api *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" && s.roleOf(r) == anyone {
			w.Header().Set("WWW-Authenticate", `Bearer realm="dissonance"`)
			s.fail(w, r, refuse(http.StatusUnauthorized, "this needs the header `Authorization: Bearer TOKEN`; `dissonance token` prints the agents' token"))
		} else if _, pattern := api.Handler(r); pattern == "" {
			s.fail(w, r, noRoute(w, r, api))
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

// noRoute is what the router would say in plain text, as an error that the API can give in JSON.
func noRoute(w http.ResponseWriter, r *http.Request, api *http.ServeMux) error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := api.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "" {
			w.Header().Set("Allow", method)
			return refuse(http.StatusMethodNotAllowed, "%.80s takes %s, not %.10s", r.URL.Path, method, r.Method)
		}
	}
	return refuse(http.StatusNotFound, "there is no route %.80s; /v1/openapi.json lists them", r.URL.Path)
}

func (s *Server) endpoint(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := refuse(http.StatusForbidden, "only a person decides, and the agents' token cannot; ask them to run `dissonance open`")
		if s.roleOf(r) >= route.needs {
			if err = route.checkQuery(r); err == nil {
				err = route.handle(w, r)
			}
		}
		if err != nil {
			s.fail(w, r, err)
		}
	})
}
