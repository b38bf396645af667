package evidence

// A tick is one label of a ballot, as [people] sees it.
type tick struct {
	cell, annotator, answer int32
	weight                  float32
	// echo is the chance that the answer repeats another on its row, relative to 1 for the person's own view.
	echo float32
}

// echo returns [tick.echo] for one of count equal answers on a row. In a Pólya urn, an answer's chance
// grows by 1 / concentration with each earlier one like it, and on the mean half of the others are earlier.
func echo(count, weight float32) float32 {
	return min(count-min(weight, 1), mostEchoes) / (2 * rowConcentration)
}

// countsFor returns what a tick adds to its annotator's counts under a class that has that chance.
// An echo says nothing about the person, so it counts by the chance that it is none.
func (t tick) countsFor(chance, usual float32) float32 {
	return t.weight * chance * usual / (usual + t.echo)
}

// appendTicks appends the ticks of a row's ballots. rowCounts is all 0, and is left so.
func (p *people) appendTicks(ticks []tick, ballots []ballot, rowCounts []float32) []tick {
	first := len(ticks)
	for _, b := range ballots {
		if p.rules.has(b.annotator) {
			continue
		}
		weight, cells := b.perTick(), p.cellOf[int(b.annotator)*len(rowCounts):]
		for _, answer := range b.labels {
			ticks = append(ticks, tick{cell: cells[answer], annotator: b.annotator, answer: answer, weight: weight})
			rowCounts[answer] += weight
		}
	}
	for k := first; k < len(ticks); k++ {
		ticks[k].echo = echo(rowCounts[ticks[k].answer], ticks[k].weight)
	}
	clear(rowCounts)
	return ticks
}

// listTicks keeps the ticks of all rows, which every round counts.
func (p *people) listTicks() {
	rowCounts := make([]float32, p.tally.labels)
	p.ticks, p.tickStarts = make([]tick, 0, len(p.tally.ballots)), make([]int, p.tally.rows()+1)
	for i := range p.tally.rows() {
		p.ticks = p.appendTicks(p.ticks, p.tally.on(i), rowCounts)
		p.tickStarts[i+1] = len(p.ticks)
	}
}

// ticksOn returns the ticks on row i.
func (p *people) ticksOn(i int) []tick { return p.ticks[p.tickStarts[i]:p.tickStarts[i+1]] }
