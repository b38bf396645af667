package review

import (
	"context"
	"html/template"
	"slices"
	"sync"
	"time"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/notice"
)

// settle gathers a quick run of decisions, or one and its undoing, into one refit.
const settle = time.Second

// snapshot is a fit, with what the page looks up in it. It does not change.
type snapshot struct {
	*Fitted
	// decided is what the fit has learnt from.
	decided *decisions
	// rows is in the table's order, and order is the queue.
	rows  []findings.Row
	order []int
	pairs []findings.Confusion
	views *report.Views
	// allAnnotators returns their list, which is drawn with the fit, since thousands of them would keep a visit waiting.
	allAnnotators func() (template.HTML, error)
	// explainer is nil without features.
	explainer *enhance.Explainer
}

// newSnapshot indexes a fit. A decided row keeps what the earlier snapshot, which may be nil, made of it:
// the new fit only echoes the decision, and the user who takes that back needs the suggestion again.
func newSnapshot(fitted *Fitted, decided *decisions, earlier *snapshot) *snapshot {
	s := &snapshot{Fitted: fitted, decided: decided, pairs: fitted.Confusions(), views: report.NewViews(fitted.Run), explainer: fitted.Result.Fit.Explainer()}
	body, err := s.views.Annotators.Body()
	s.allAnnotators = func() (template.HTML, error) { return body, err }
	s.rows = make([]findings.Row, fitted.Table.Rows())
	for i := range s.rows {
		s.rows[i] = fitted.Row(i)
		if earlier != nil && decided.has(i) {
			s.rows[i] = earlier.rows[i]
			s.rows[i].Degrees = slices.Clone(earlier.rows[i].Degrees) // so that the earlier fit can be freed
		}
	}
	s.order = s.queueOrder()
	return s
}

// refitter keeps a fit that follows the ledger.
type refitter struct {
	ledger *Ledger
	refit  Refit
	// running is held during a refit.
	running sync.Mutex

	mu     sync.Mutex
	now    *snapshot
	status refitStatus
}

// refitStatus says how far the running refit is, or why the last one failed.
type refitStatus struct {
	Stage       string
	Done, Total int
	Failure     string
}

func newRefitter(ledger *Ledger, first *Fitted, refit Refit) *refitter {
	return &refitter{ledger: ledger, refit: refit, now: newSnapshot(first, ledger.latest(), nil)}
}

func (r *refitter) latest() *snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now
}

func (r *refitter) progress() refitStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status
}

func (r *refitter) report(status refitStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

// follow refits after each change to the ledger, until the context ends.
func (r *refitter) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.ledger.changed:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(settle):
		}
		_, _ = r.upToDate(ctx) // the page shows a failure, and the next decision tries again
	}
}

// upToDate returns a fit that has learnt from every decision made before the call.
func (r *refitter) upToDate(ctx context.Context) (*snapshot, error) {
	r.running.Lock()
	defer r.running.Unlock()
	decided := r.ledger.latest()
	if s := r.latest(); s.decided == decided {
		return s, nil
	}
	r.report(refitStatus{})
	s, err := r.fit(ctx, decided)
	if err != nil {
		r.report(refitStatus{Failure: err.Error()})
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now, r.status = s, refitStatus{}
	return s, nil
}

func (r *refitter) fit(ctx context.Context, decided *decisions) (_ *snapshot, err error) {
	defer parallel.Recover(&err)
	ctx = notice.Listen(ctx, notice.Listener{Step: func(stage string, done, total int) {
		r.report(refitStatus{Stage: stage, Done: done, Total: total})
	}})
	fitted, err := r.refit(ctx, decided.known(r.ledger.table.Labels.Cols))
	if err != nil {
		return nil, err
	}
	return newSnapshot(fitted, decided, r.latest()), nil
}
