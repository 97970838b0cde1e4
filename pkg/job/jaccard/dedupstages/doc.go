// Package dedupstages runs deduplication as MapReduce stages, for pipelines/dedup.sh.
//
// Whether a document is kept depends on all earlier ones that it is connected to by matches, but on no others. So the
// stages first find groups of documents that contain every match, from prefixes alone. Each group then goes to one
// reducer, which deduplicates it as the whole job does. A document is shuffled once, and only if it has a candidate.
//
//	Stage              File           Prints
//	dedup-words map    documents.go   row TAB words TAB record
//	dedup-sample map   prefixes.go    fingerprint TAB 1, for a sample of the documents
//	dedup-prefix map   prefixes.go    group TAB prefix, with the tokens in that group of tokens
//	dedup-prefix red.  candidates.go  row TAB first-row, by connected component of one group's candidates
//	dedup-merge red.   candidates.go  the same, for the components of all groups together
//	dedup-verify map   verify.go      row TAB first-row TAB words
//	dedup-verify red.  verify.go      row TAB kept-row TAB similarity, for each dropped row
//	dedup-filter map   verify.go      row TAB record, for each kept row
//
// A row is a line's number from 1, through all the input.
//
// Memory: no stage has a vocabulary. The stages that take a list of rows hold four bytes per row of the input.
package dedupstages
