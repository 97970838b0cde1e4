// Package shingle gives package countjoin the prefixes and overlaps of documents that are sets of word n-grams
// (shingles). It has no vocabulary, and never copies or sorts a shingle.
//
// A document is stored as text: its words, each followed by a space. A shingle is a range of that text, and has a
// fingerprint: a rolling hash of its words' hashes. Fingerprints only order the shingles and locate them in tables.
// Wherever equality matters, the text is compared, so a collision costs time and never changes a result.
//
// Read these files in order:
//
//  1. text.go splits a document into words, and computes the fingerprints.
//  2. set.go finds a document's distinct shingles, and its overlap with another document.
//  3. frequencies.go estimates from a sample how many documents have a shingle.
//  4. prefix.go selects a set's prefix, rarest shingles first.
//  5. workspace.go bounds the memory of those steps, and store.go runs them on all documents.
//  6. quotes.go finds reference texts that are shorter than a shingle.
//
// Memory: each worker holds one document and its partner, at up to 48 bytes per word. The texts spill.
package shingle
