package main

// The benchmarks of mr-knn on embeddings, on TF-IDF vectors and on sorted training rows.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

const embeddingDimensions = 384

// A vectorSampler fills a vector with the next sample.
type vectorSampler func(vector []float32, random *rand.Rand)

// generateNPY returns a float32 array of rowCount embeddings.
func generateNPY(name string, rowCount int, newSampler func() vectorSampler) *dataset {
	return &dataset{name: name, write: func(w *bufio.Writer, random *rand.Rand) error {
		const headerBytes = 118 // aligns the data at byte 128
		header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }",
			rowCount, embeddingDimensions)
		_, err := fmt.Fprintf(w, "\x93NUMPY\x01\x00%c\x00%-*s\n", headerBytes, headerBytes-1, header)
		sampleVector := newSampler()
		vector := make([]float32, embeddingDimensions)
		for i := 0; i < rowCount && err == nil; i++ {
			sampleVector(vector, random)
			err = binary.Write(w, binary.LittleEndian, vector)
		}
		return err
	}}
}

// newGaussianSampler has no structure, so distances are concentrated and a shortlist is at its longest.
func newGaussianSampler() vectorSampler {
	return func(vector []float32, random *rand.Rand) {
		for d := range vector {
			vector[d] = float32(random.NormFloat64())
		}
	}
}

// newClusterSampler resembles sentence embeddings: unit vectors with a common mean, in 2,000 clusters of
// Zipf-distributed sizes, whose variance decays by a power law along 64 oblique directions.
func newClusterSampler() vectorSampler {
	const clusterCount, directionCount = 2000, 64
	var directions [1 + directionCount][embeddingDimensions]float32 // the first is the mean
	directionRandom := rand.New(rand.NewPCG(1, 9))
	for i := range directions {
		newGaussianSampler()(directions[i][:], directionRandom)
	}
	return func(vector []float32, random *rand.Rand) {
		centroidRandom := rand.New(rand.NewPCG(uint64(sampleZipf(random, clusterCount)), 9))
		for d := range vector {
			vector[d] = 2*directions[0][d] + float32(random.NormFloat64())
		}
		for i := 1; i < len(directions); i++ {
			coefficient := float32((centroidRandom.NormFloat64() + random.NormFloat64()/2) / math.Sqrt(float64(i)))
			for d := range vector {
				vector[d] += coefficient * directions[i][d]
			}
		}
		var squaredNorm float64
		for _, value := range vector {
			squaredNorm += float64(value * value)
		}
		for d := range vector {
			vector[d] /= float32(math.Sqrt(squaredNorm))
		}
	}
}

// verifyDistances compares each row's query and distance. A peer that computes in float32 may order neighbours
// differently if their distances are within tolerance.
func verifyDistances(tolerance float64) verifier {
	return func(ourPath, peerPath string) error {
		return compareLines(ourPath, peerPath, func(ourLine, peerLine []byte) bool {
			ours, peer := splitFields(ourLine), splitFields(peerLine)
			x, errX := strconv.ParseFloat(string(ours[len(ours)-1]), 64)
			y, errY := strconv.ParseFloat(string(peer[len(peer)-1]), 64)
			return errX == nil && errY == nil && bytes.Equal(ours[0], peer[0]) && math.Abs(x-y) <= tolerance*max(1, x)
		})
	}
}

func newFAISSBenchmark(kind, metric string, newSampler func() vectorSampler) benchmark {
	row := newKNNBenchmark("knn-npy-"+kind+"-"+metric, 3, "-k 10 --metric "+metric,
		generateNPY(kind+".npy", 100_000, newSampler), generateNPY(kind+"-queries.npy", 5000, newSampler),
		"FAISS", "knn_faiss.py "+metric)
	row.verify = verifyDistances(1e-5)
	return row
}

func init() {
	paragraphs := &dataset{
		name: "paragraphs.tsv", dependencies: []*dataset{text},
		script: `awk 'NR % 25 < 10 { paragraph = paragraph " " $0 }
			NR % 25 == 10 { print id++ "\t" substr(paragraph, 2); paragraph = "" }
			id == 60000 { exit }' text.txt > "$1"`,
	}
	points := generateVectors("points.tsv", 1_000_000, 3, 0)
	pointQueries := generateVectors("point-queries.tsv", 5000, 3, 0)
	const searchPoints = "mr-knn --no-label --metric euclidean point-queries.tsv --train "
	register(
		newFAISSBenchmark("gaussian", "euclidean", newGaussianSampler),
		newFAISSBenchmark("clustered", "euclidean", newClusterSampler),
		newFAISSBenchmark("clustered", "dot", newClusterSampler),
		benchmark{
			name: "knn-tfidf", inputs: []*dataset{paragraphs}, targetRatio: 10, verify: verifyDistances(1e-5),
			command:  "mr-knn --no-label --metric tfidf -k 10 --train paragraphs.tsv paragraphs.tsv",
			peerName: "sparse_dot_topn", peerCommand: formatPythonCommand("knn_tfidf.py paragraphs.tsv"),
		},
		benchmark{
			name:    "knn-sorted-rows",
			inputs:  []*dataset{points, pointQueries, deriveDataset("points-sorted.tsv", points, "sort -k2,2n")},
			command: searchPoints + "points-sorted.tsv", targetRatio: 0.67, verify: verifyDistances(0),
			peerName: "shuffled rows", peerCommand: searchPoints + "points.tsv",
		},
	)
}
