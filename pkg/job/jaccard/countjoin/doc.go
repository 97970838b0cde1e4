// Package countjoin is the set similarity join for long sets. It holds only the sets' prefixes, counts the prefix
// tokens that two sets share by scanning posting lists, and asks a Verifier about the few pairs whose count is high
// enough. It never reads a whole set, so the sets may be on disk, and their tokens may be hashes that collide.
//
// Read these files in order:
//
//  1. prefix.go defines a prefix, and the bound on the overlap that makes the filter exact.
//  2. store.go keeps the prefixes of all rows, in pages.
//  3. index.go builds the posting lists of a block: as many consecutive pages as fit in memory.
//  4. prober.go finds the candidates of one prefix in an index.
//  5. join.go probes each block with the rows up to its end, and verifies the candidates. pairs.go, dedup.go and
//     clusters.go make the three kinds of result from the matches.
//
// # Cost
//
// A pair costs one increment per shared prefix token, so time is quadratic in the length of the posting lists. It is
// also quadratic in the number of blocks, but only at one cache miss per prefix token and block.
//
// # Memory
//
// A block has 11 bytes per prefix token (15 for clusters), and per row 52 bytes plus 8 for each worker. Clusters need
// 4 more bytes for each row of the input. All else spills.
package countjoin
