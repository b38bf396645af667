package tableenc

import "testing"

func TestNamesReadAsWords(t *testing.T) {
	for name, want := range map[string]string{
		"card_arrival": "card arrival", "CardArrival": "card arrival", "top-up-failed": "top up failed", "ATMSupport": "atm support",
		"URLs": "urls", "sci.space": "sci space", "Billing > Refund": "billing refund", "-1": "-1", "Größe": "größe", "what's new?": "what's new?",
	} {
		if got := words(name); got != want {
			t.Errorf("%q reads as %q, want %q", name, got, want)
		}
	}
}
