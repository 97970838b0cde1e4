// Package listjoin is the set similarity join for short sets. It uses the filter-and-verify method of All-Pairs and
// PPJoin, on whole sets of tokens from package ranking.
//
// # Terms
//
//   - A token is the rank of a word, rarest first. A singleton is a word that occurs only once in the input: it counts
//     towards the size of its set, but has no token.
//   - A set is the distinct tokens of a document, in ascending order. Its row is the document's
//     index in the input, and its handle is its offset in a block's storage.
//   - The reference is the documents of --against. An R-S join pairs two sides: the input and
//     the reference or, within a self-join, a window of sets and the later ones.
//   - A set's prefix is its first few tokens. Two sets that match share a prefix token.
//   - A posting list is the sets that have a given token in their prefix. It owns the pairs whose
//     first shared token is that token, so lists are independent and no pair is reported twice.
//   - The root list has all the sets. Splitting a list by the next shared token gives lists of
//     the next depth. A posting's suffix is the set's tokens after the list's token, and its
//     signature is a 64-bit hash mask of the suffix.
//   - A candidate is a pair in a posting list that passes the filters. Verification computes its overlap.
//   - A page is a few consecutive sets in storage, and a block is as many pages as fit in memory.
//   - A partition is a range of tokens, with a copy of each set that has one of them in its prefix.
//
// # The path of a row
//
// Read these files in order:
//
//  1. collection.go stores each document's set (arena.go) in a page (pages.go).
//  2. pairs.go loads blocks (blocks.go), and runs the joiner on each pair of blocks.
//  3. joiner.go sorts the sets by size, and parallelsplit.go builds the posting lists
//     (postinglist.go) of their prefix tokens (prefixfilter.go). listsplit.go splits a long list
//     again, by the next shared token.
//  4. candidates.go scans a list with the length, position and signature filters.
//  5. verify.go applies the bitmap filter (bitmapfilter.go), and computes the overlap.
//  6. pairbuffer.go sorts the matching pairs by row.
//
// # Variants
//
//   - Many blocks: joining each pair of blocks is quadratic, so the sets are partitioned by prefix
//     token instead, if that is cheaper (partitionplan.go, partitionwrite.go, partitionjoin.go).
//   - Deduplication: dedup.go replaces step 2, with dedupexact.go and deduppartitions.go.
//   - MapReduce: in package stages, the shuffle builds the posting lists, and listjoiner.go runs
//     steps 3 to 6 on each.
//
// # Memory
//
// Sets spill to disk. Pairs are emitted a window of rows at a time, so output of
// any size needs bounded memory. Only one document at a time must fit. budget.go divides the memory.
package listjoin
