package dataset

import (
	"fmt"
	"testing"
)

func TestAColumnKeepsTheSpellingsThatItMet(t *testing.T) {
	const csv = "coat,indoor,toys,y\n" +
		"dark red,yes,['ball'],a\n" +
		"dark red     ,No,['bAll'],b\n" +
		"  dArk  red,nO,\"['rope', 'ball']\",a\n" +
		"grey,YES\t,[],b\n" +
		"grey,no,[],a\n"
	const jsonl = `{"coat": "dark red", "y": "a"}` + "\n" + `{"coat": "dark red  ", "y": "b"}` + "\n"
	for path, want := range map[string]string{
		file(t, "a.csv", csv):     `map["  dArk  red":0 "dArk  red":0 "dark red     ":0] map["YES\t":1 "nO":0] map["bAll":0] `,
		file(t, "a.jsonl", jsonl): `map["dark red  ":0] `,
	} {
		var got string
		schema := load(t, path, Options{Labels: "y"}).Schema
		_, err := streamAll(t, path, schema, Options{})
		must(t, err)
		for _, c := range schema.Features {
			quoted := map[string]int{}
			for spelling, k := range c.Spellings {
				quoted[fmt.Sprintf("%q", spelling)] = k
			}
			got += fmt.Sprint(quoted, " ")
		}
		wantEqual(t, path, got, want)
	}
}
