package review

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// maxRequestBytes holds two lists of all the 10,000 labels that a table may have, as a decision on tags can.
const maxRequestBytes = 128 << 10

// policy lets the page load its own files, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// gate keeps out the machine's other users, by a token, and other sites in the user's browser, by Host and Origin.
// The token starts every path. A cookie would also go to every other port of the machine.
type gate struct {
	// hosts holds the address, and its other name.
	hosts      []string
	token      string
	invitation string
	invited    atomic.Bool
}

func newGate(address net.Addr) *gate {
	_, port, _ := net.SplitHostPort(address.String())
	withPort := func(host string) string {
		return strings.TrimSuffix(net.JoinHostPort(host, port), ":80") // browsers leave out HTTP's own port
	}
	return &gate{hosts: []string{withPort("127.0.0.1"), withPort("localhost")}, token: rand.Text(), invitation: rand.Text()}
}

func (g *gate) address() string { return "http://" + g.hosts[0] + "/" + g.token + "/" }

func (g *gate) invite() string {
	g.invited.Store(true)
	return "http://" + g.hosts[0] + "/" + g.invitation
}

// guard passes on the requests that may enter, without the token in their path.
func (g *gate) guard(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(http.StripPrefix("/"+g.token, next), maxRequestBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		origin := r.Header.Get("Origin")
		secret, _, hasPage := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case !slices.Contains(g.hosts, r.Host):
			http.Error(w, "This review answers only at "+g.hosts[0]+".", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "This review takes no requests from other sites.", http.StatusForbidden)
		case same(secret, g.token) && hasPage:
			next.ServeHTTP(w, r)
		case same(secret, g.token), same(secret, g.invitation) && g.invited.Swap(false):
			http.Redirect(w, r, "/"+g.token+"/", http.StatusSeeOther)
		default:
			http.Error(w, "Open the whole address that clip2le review printed. Each start prints a new one.", http.StatusForbidden)
		}
	})
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
