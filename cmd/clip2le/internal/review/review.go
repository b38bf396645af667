// Package review serves the page on which a person works through a table's doubtful labels.
//
// The file of verified labels is the only lasting state. The server renders all HTML, so users' text reaches the
// page through html/template alone; the script handles keys, and swaps parts of the page.
package review

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/enhance"
)

// Fitted is one fit of the table, to some verified rows.
type Fitted struct {
	// Run has a Fit on all rows, and their suspects.
	report.Run
	// OwnColumns says that the fit's features start with the table's own, and not with a backbone's output.
	OwnColumns bool
	// Downloads holds the function that writes each file, by its name. The page offers [CleanedFile] and [SoftFile].
	Downloads map[string]func(ctx context.Context, path string) error
}

// The names of the downloads.
const (
	CleanedFile = "cleaned.csv"
	SoftFile    = "soft.csv"
)

// Refit fits the table again, to all the rows that are verified by now. They are nil if there are none.
type Refit func(ctx context.Context, verified *enhance.KnownRows) (*Fitted, error)

// Server is one review.
type Server struct {
	ledger *Ledger
	fits   *refitter
	gate   *gate
	// texts returns each row's searchable text.
	texts func() []string

	// mu guards skipped, which lists the rows that were put off, in the order in which they return.
	mu      sync.Mutex
	skipped []int

	finish context.CancelFunc
}

// NewServer takes a fit to the ledger's present decisions. It answers requests for that address only.
func NewServer(address net.Addr, ledger *Ledger, first *Fitted, refit Refit) *Server {
	return &Server{
		ledger: ledger, fits: newRefitter(ledger, first, refit), gate: newGate(address), finish: func() {},
		texts: sync.OnceValue(func() []string { return searchTexts(first.Findings) }),
	}
}

// Address returns the page's address, which holds the secret token.
func (s *Server) Address() string { return s.gate.address() }

// Invitation returns an address that leads to the page once. A browser's command line, which
// the machine's other users can read, may hold it.
func (s *Server) Invitation() string { return s.gate.invite() }

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", endpoint(s.queuePage))
	mux.Handle("GET /parts", endpoint(s.queueParts))
	mux.Handle("GET /progress", endpoint(s.progressPart))
	mux.Handle("GET /why", endpoint(s.whyPart))
	mux.Handle("GET /image", endpoint(s.image))
	mux.Handle("GET /summary", endpoint(s.summaryPage))
	mux.Handle("GET /annotators", endpoint(s.annotatorsPage))
	mux.Handle("GET /agreement", endpoint(s.agreementPage))
	mux.Handle("GET /download/{name}", endpoint(s.download))
	mux.Handle("GET /static/{name}", endpoint(staticFile))
	mux.Handle("POST /decide", endpoint(s.decide))
	mux.Handle("POST /skip", endpoint(s.skip))
	mux.HandleFunc("POST /finish", func(http.ResponseWriter, *http.Request) { s.finish() })
	return s.gate.guard(mux)
}

const (
	// readTimeout is ample for a request of a few kilobytes from the same machine.
	readTimeout = 10 * time.Second
	// lastAnswers is the time that running requests get at the end. An interrupted command has one second in all.
	lastAnswers = 500 * time.Millisecond
)

// Serve answers requests and refits, until the context ends or the user finishes on the page.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, s.finish = context.WithCancel(ctx)
	defer s.finish()
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: readTimeout, MaxHeaderBytes: maxRequestBytes,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	group.Go(func() error { return server.Serve(listener) })
	go s.texts() // so that the first search need not wait
	group.Go(func() error {
		s.fits.follow(ctx)
		return nil
	})
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastAnswers)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // a browser keeps spare connections open, and no decision depends on them
	}
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Checked returns the number of rows in the file, and of those whose labels were overruled.
func (s *Server) Checked() (rows, changed int) {
	t := tallyOf(s.fits.latest(), s.ledger.latest())
	return t.Checked, t.Changed
}
