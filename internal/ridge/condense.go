package ridge

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// ClusterRows is the fewest rows behind a landmark. Larger clusters hide more, and predict worse.
	ClusterRows = 8
	// Landmarks spread over this share of their cluster's deviation. Nearer its centre they would be too alike
	// to tell its rows apart, and further out too far from any row.
	clusterSpread = 0.8
	// Each column gets noise of its own, as shares of its deviation in the cluster and in the table.
	// Without the first, the landmarks would span exactly their cluster's rows. Without the second, they would equal rows that all agree.
	clusterNoise, tableNoise = 0.1, 0.02
	// If fewer rows of a cluster depart from a column's usual value, its covariances would give those rows away.
	fewestDepartures = 3
)

// condense returns the points, in each block, of so many synthetic landmarks that lie where the rows x do.
//
// It parts the rows into clusters of near neighbours, and draws from a normal distribution with each cluster's mean and
// covariance (Aggarwal and Yu, "A condensation approach to privacy preserving data mining", 2004).
// So the landmarks depend on a cluster's rows only through such statistics of them all.
func condense(sp *space, gains []float32, x matrix.Matrix, count int) []matrix.Matrix {
	points := sp.points(x)
	clusters := neighbourClusters(sp.withLandmarks(points), gains, x)
	secret := digest(points)
	landmarks := make([]matrix.Matrix, len(points))
	for b, block := range points {
		block = withoutLoneValues(block)
		inverseDeviations := scale.Fit(block).Scale
		drawn := make([]matrix.Matrix, len(clusters))
		parallel.For(len(clusters), 1, func(_, c, _ int) {
			share := count*(c+1)/len(clusters) - count*c/len(clusters)
			// All blocks mix a cluster's rows with the same weights, and so keep their covariances with each other.
			mixing := normals(secretStream(secret, c, -1), share, len(clusters[c]))
			drawn[c] = drawFrom(matrix.Take(block, clusters[c]), mixing, inverseDeviations, secretStream(secret, c, b))
		})
		landmarks[b] = drawn[0]
		for _, more := range drawn[1:] {
			reshape.Append(landmarks[b], more)
		}
	}
	return landmarks
}

// neighbourClusters parts the rows x, which are sp's landmarks, into clusters: each row that is still free takes its nearest
// free neighbours. The last cluster takes the rest as well, so that only a table of fewer than ClusterRows has a smaller one.
func neighbourClusters(sp *space, gains []float32, x matrix.Matrix) (clusters [][]int) {
	const seedsAtOnce = 48 // enough for an efficient product, and few enough that most are still free when their turn comes
	rows, _ := x.Dims()
	free, taken := []int(scale.Span(0, rows)), make([]bool, rows)
	var similarities matrix.Dense
	for len(free) >= 2*ClusterRows {
		seeds := slices.Clone(free[:min(len(free), seedsAtOnce)])
		similarities.Resize(len(seeds), rows)
		sp.similarities(&similarities, matrix.Take(x, seeds), gains)
		for k, seed := range seeds {
			if taken[seed] || len(free) < 2*ClusterRows {
				continue
			}
			cluster := mostSimilar(free, similarities.Row(k))
			for _, i := range cluster {
				taken[i] = true
			}
			free = slices.DeleteFunc(free, func(i int) bool { return taken[i] })
			clusters = append(clusters, cluster)
		}
	}
	return append(clusters, free)
}

// mostSimilar returns the ClusterRows rows of the highest similarity.
func mostSimilar(rows []int, similarity []float32) []int {
	best := make([]int, 0, ClusterRows+1)
	for _, i := range rows {
		place := len(best)
		for place > 0 && similarity[best[place-1]] < similarity[i] {
			place--
		}
		if place < ClusterRows {
			best = slices.Insert(best, place, i)
			best = best[:min(len(best), ClusterRows)]
		}
	}
	return best
}

// withoutLoneValues gives each column in which only one row departs from the others the others' value. Such a column, be it a rare
// category or a name in a text, would point to its row's cluster. It overwrites the points.
func withoutLoneValues(points matrix.Matrix) matrix.Matrix {
	rows, cols := points.Dims()
	if rows < fewestDepartures {
		return points
	}
	usual := make([]float32, cols) // 0 in a sparse column
	if dense, ok := points.(*matrix.Dense); ok {
		usual = medians(dense.Slice(0, 3)) // two of any three rows have the others' value
	}
	departures, last := make([]int, cols), make([]*float32, cols)
	for i := range rows {
		stored, values := scale.StoredRow(points, i)
		for k, v := range values {
			j := k
			if stored != nil {
				j = int(stored[k])
			}
			if v != usual[j] {
				departures[j]++
				last[j] = &values[k]
			}
		}
	}
	for j, count := range departures {
		if count == 1 {
			*last[j] = usual[j]
		}
	}
	return points
}

// medians returns the median of each column.
func medians(x *matrix.Dense) []float32 {
	var columns matrix.Dense
	kernel.Transpose(&columns, x)
	middles := make([]float32, x.Cols)
	for j := range middles {
		slices.Sort(columns.Row(j))
		middles[j] = columns.Row(j)[x.Rows/2]
	}
	return middles
}

// drawFrom returns a landmark for each row of mixing, in the storage of the cluster's points. A sparse one
// fills only the columns that its cluster does.
func drawFrom(cluster matrix.Matrix, mixing *matrix.Dense, inverseDeviations []float32, rng *rand.Rand) matrix.Matrix {
	sparse, ok := cluster.(*matrix.Sparse)
	if !ok {
		return drawDense(cluster.(*matrix.Dense), mixing, inverseDeviations, rng)
	}
	filled := slices.Compact(slices.Sorted(slices.Values(sparse.Col)))
	columns, inverses := make(scale.Subset, len(filled)), make([]float32, len(filled))
	for k, j := range filled {
		columns[k], inverses[k] = int(j), inverseDeviations[j]
	}
	narrow := matrix.ToSparse(drawDense(matrix.ToDense(columns.Apply(sparse)), mixing, inverses, rng))
	for k, j := range narrow.Col {
		narrow.Col[k] = filled[j]
	}
	narrow.Cols = sparse.Cols
	return narrow
}

// drawDense is [drawFrom] for dense points, which it overwrites.
func drawDense(cluster, mixing *matrix.Dense, inverseDeviations []float32, rng *rand.Rand) *matrix.Dense {
	landmarks := matrix.NewDense(mixing.Rows, cluster.Cols)
	mean, usual := ColumnMeans(cluster), medians(cluster)
	for j := range cluster.Cols {
		departures, variance := 0, 0.0
		for i := range cluster.Rows {
			v := cluster.Row(i)[j]
			if v != usual[j] {
				departures++
			}
			variance += float64((v-mean[j])*(v-mean[j])) / float64(cluster.Rows)
		}
		shared, own := clusterSpread/math.Sqrt(float64(cluster.Rows)), clusterNoise*math.Sqrt(variance)
		if departures < fewestDepartures {
			shared, own = 0, clusterSpread*math.Sqrt(variance)
		}
		if inverseDeviations[j] != 0 {
			own = math.Hypot(own, tableNoise/float64(inverseDeviations[j]))
		}
		for l := range landmarks.Rows {
			var mixed float32
			for i, weight := range mixing.Row(l) {
				mixed += weight * (cluster.Row(i)[j] - mean[j])
			}
			landmarks.Row(l)[j] = mean[j] + float32(shared)*mixed + float32(own*rng.NormFloat64())
		}
	}
	return landmarks
}

func normals(rng *rand.Rand, rows, cols int) *matrix.Dense {
	x := matrix.NewDense(rows, cols)
	for k := range x.Data {
		x.Data[k] = float32(rng.NormFloat64())
	}
	return x
}

// digest returns a hash of the points, to seed the draws. The user's seed would not do: whoever
// knew it could repeat the draws, and solve the landmarks for the rows.
func digest(points []matrix.Matrix) (sum [sha256.Size]byte) {
	hash := sha256.New()
	for _, block := range points {
		_ = binary.Write(hash, binary.LittleEndian, scale.Values(block)) // a hash takes all that it is given
	}
	hash.Sum(sum[:0])
	return sum
}

// secretStream returns the random numbers of a cluster and a block.
func secretStream(secret [sha256.Size]byte, cluster, block int) *rand.Rand {
	name := binary.AppendVarint(binary.AppendVarint(secret[:], int64(cluster)), int64(block))
	return rand.New(rand.NewChaCha8(sha256.Sum256(name)))
}
