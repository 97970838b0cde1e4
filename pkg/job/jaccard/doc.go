// Package jaccard is an exact set similarity join. It finds every pair of documents whose sets of words or n-grams
// reach a threshold, and from those the duplicates or the clusters.
//
// # The path of a row
//
// Run (job.go) is the whole job. read.go numbers the documents as rows, the reference (--against) first, and stores
// each one's label (labels.go). What follows depends on the sets (joins.go):
//
//	Sets                   Stored by   Joined by
//	words of short texts   ranking     listjoin, which compares whole sets within posting lists
//	words of long texts    ranking     countjoin, which holds only prefixes and counts their shared tokens
//	n-grams, or --exact    shingle     countjoin
//
// Both joins are prefix filters, with the predicate of package similarity. output.go prints their results, or shards.go
// copies the selected rows of each input file.
//
// # Variants
//
//   - If the input is compared only with the reference, and its index fits in memory, stream.go matches each document
//     as it is read, and stores none.
//   - Under --exact, copyfilter.go prints rows as they are read, for as long as their hashes fit in memory.
//   - Packages stages and dedupstages have the MapReduce stages.
//
// # Memory
//
// Documents, sets and labels spill to disk. Only one document at a time must fit.
package jaccard
