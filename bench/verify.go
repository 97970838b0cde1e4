package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"os"
	"slices"
	"strconv"
)

// verifier returns an error if our output file and the peer's are not equivalent. It may reorder their lines.
type verifier func(ourPath, peerPath string) error

func verifyBytes(ourPath, peerPath string) error {
	return runShell(`cmp "$1" "$2" >&2`, ourPath, peerPath)
}

// verifyNormalized compares the outputs after a shell filter has converted each to a common format.
func verifyNormalized(ourFilter, peerFilter string) verifier {
	script := `(` + ourFilter + `) < "$1" > "$1.normalized"; (` + peerFilter + `) < "$2" | cmp "$1.normalized" - >&2`
	return func(ourPath, peerPath string) error { return runShell(script, ourPath, peerPath) }
}

// compareLines calls equal on each pair of lines that have the same line number.
func compareLines(ourPath, peerPath string, equal func(ourLine, peerLine []byte) bool) (err error) {
	var scanners [2]*bufio.Scanner
	for i, path := range []string{ourPath, peerPath} {
		file, openErr := os.Open(path)
		if openErr != nil {
			return openErr
		}
		scanners[i] = bufio.NewScanner(file)
		scanners[i].Buffer(make([]byte, 1<<20), 1<<30)
		defer func() { err = errors.Join(err, scanners[i].Err(), file.Close()) }()
	}
	ours, peer := scanners[0], scanners[1]
	for lineNumber := 1; ; lineNumber++ {
		hasOurLine, hasPeerLine := ours.Scan(), peer.Scan()
		if !hasOurLine && !hasPeerLine {
			return nil
		}
		if hasOurLine != hasPeerLine || !equal(ours.Bytes(), peer.Bytes()) {
			return fmt.Errorf("line %d is %q in our output and %q in the peer's", lineNumber, ours.Text(), peer.Text())
		}
	}
}

func splitFields(line []byte) [][]byte { return bytes.Split(line, []byte{'\t'}) }

// verifyFields compares field by field. Numbers may differ by tolerance: relative above 1, absolute below.
func verifyFields(tolerance float64) verifier {
	isClose := func(a, b []byte) bool {
		if bytes.Equal(a, b) {
			return true
		}
		x, errX := strconv.ParseFloat(string(a), 64)
		y, errY := strconv.ParseFloat(string(b), 64)
		return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*max(1, math.Abs(x))
	}
	return func(ourPath, peerPath string) error {
		return compareLines(ourPath, peerPath, func(a, b []byte) bool {
			return slices.EqualFunc(splitFields(a), splitFields(b), isClose)
		})
	}
}

// verifyUnorderedFields is verifyFields after sorting both outputs.
func verifyUnorderedFields(tolerance float64) verifier {
	return func(ourPath, peerPath string) error {
		if err := runShell(`sort -o "$1" "$1"; sort -o "$2" "$2"`, ourPath, peerPath); err != nil {
			return err
		}
		return verifyFields(tolerance)(ourPath, peerPath)
	}
}

// verifyRowSet requires the same multiset of lines, and the same sequence of values in sortField (numbered from 1).
// If sortField is 0, the lines may be in any order.
func verifyRowSet(sortField int) verifier {
	return func(ourPath, peerPath string) error {
		seed := maphash.MakeSeed()
		var hashDifference uint64
		err := compareLines(ourPath, peerPath, func(a, b []byte) bool {
			hashDifference += maphash.Bytes(seed, a) - maphash.Bytes(seed, b)
			return sortField == 0 || bytes.Equal(splitFields(a)[sortField-1], splitFields(b)[sortField-1])
		})
		if err == nil && hashDifference != 0 {
			err = errors.New("the sets of rows differ")
		}
		return err
	}
}
