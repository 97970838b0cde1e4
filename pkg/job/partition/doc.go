// Package partition splits rows into parts, by hash or by range.
//
// [ByHash] writes a directory with a file per part. Read hash.go, then directory.go; partformat.go
// converts and compresses the parts, and staging.go recovers from a killed process.
//
// A [Stage] is one step of a total-order sort across the reducers of a Streaming job:
//
//  1. [Stage.Sample] prints a sample of the rows' shuffle keys (sortkeys.go, sample.go).
//  2. [Stage.SelectSplitters] picks from the samples the keys that bound each range (splitters.go).
//  3. [Stage.Map] prints each row's shuffle key after a token that routes it to its range's reducer (map.go).
//  4. [Stage.Reduce] restores the rows, which the shuffle has sorted.
package partition
