package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func BenchmarkLoadVotes(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("id,annotator,label\n")
	for range 1_000_000 {
		fmt.Fprintf(&text, "item%d,w%d,class%d\n", random.IntN(200_000), random.IntN(2000), random.IntN(5))
	}
	measure := func(b *testing.B, path string) {
		b.ReportAllocs()
		for b.Loop() {
			load(b, path, Options{Votes: path})
		}
	}
	b.Run("million", func(b *testing.B) { measure(b, file(b, "votes.csv", text.String())) })
	for _, set := range []string{"adult", "trec", "sp"} {
		b.Run(set, func(b *testing.B) { measure(b, testkit.Data(b, "crowd/"+set+"/votes.csv")) })
	}
}
