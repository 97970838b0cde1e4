// Package stages runs the self-join of package jaccard as MapReduce stages.
//
// A mapper (map.go) converts each document to a set, with the word order from a side file
// (sidefiles.go), and emits it once per key. The shuffle groups the sets by key, and a reducer
// (reduce.go) joins each group (group.go). format.go describes the rows between them.
package stages

// A shuffled row is
//
//	key TAB id TAB t1,t2,…
//
// where the tokens are word ranks, in ascending order. In the prefix stages the key is a prefix token
// followed by the predicate's tag. In the naive stages it is 'i,j': the indexes of two ids in --ids.
//
// Ranks from different --frequencies files cannot be compared. So each mapper ends with the row 'order TAB checksum=…',
// and the reducer of that key fails unless all the checksums are equal.
//
// A document of fewer than --ngram words is a single n-gram, which mr-tokenize --count omits, so it
// has no rank. Such an unranked token is written as quoted text, in both the key and the set.

import (
	"fmt"
	"math"
	"strconv"

	"mrkit/pkg/job/jaccard/similarity"
)

const (
	checksumKey  = "order"
	checksumMark = "checksum=" // starts the value of that key, which has no TAB, unlike any other value
)

// formatRuleTag returns the suffix of the prefix stages' keys. It lets a reducer detect that its
// predicate differs from the mappers', with which it would silently miss pairs.
func formatRuleTag(predicate similarity.Predicate) []byte {
	threshold := predicate.Threshold
	return fmt.Appendf(nil, ":%d:%d/%d", predicate.Measure, threshold.Numerator, threshold.Denominator)
}

// appendValue appends all of a row that follows its key.
func appendValue(dst []byte, set *documentSet) []byte {
	dst = append(dst, '\t')
	dst = append(dst, set.id...)
	if set.unrankedToken != nil {
		dst = strconv.AppendQuote(append(dst, '\t'), string(set.unrankedToken))
	}
	separator := byte('\t')
	for _, token := range set.tokens {
		dst = strconv.AppendUint(append(dst, separator), uint64(token), 10)
		separator = ','
	}
	return append(dst, '\n')
}

func isQuoted(text []byte) bool { return len(text) > 0 && text[0] == '"' }

// parseTokenList appends the tokens of 't1,t2,…' to dst. ok is false unless they strictly ascend.
func parseTokenList(dst []uint32, list []byte) (tokens []uint32, ok bool) {
	previous := -1
	for i := 0; i <= len(list); i++ {
		start, token := i, 0
		for ; i < len(list) && list[i]-'0' <= 9 && token <= math.MaxUint32; i++ {
			token = 10*token + int(list[i]-'0')
		}
		if i == start || token <= previous || token > math.MaxUint32 || i < len(list) && list[i] != ',' {
			return dst, false
		}
		dst = append(dst, uint32(token))
		previous = token
	}
	return dst, true
}
