// Package jaccard is mr-jaccard.
package jaccard

import (
	"errors"

	"github.com/alecthomas/kong"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/jaccard/similarity"
)

// Tool is the command line.
type Tool struct {
	Threshold     similarity.Threshold `default:"0.8" placeholder:"T" help:"The minimum similarity of a match, such as 0.8 (default), 2/3 or 75%."`
	Measure       similarity.Measure   `default:"jaccard" placeholder:"NAME" help:"jaccard (default), cosine, dice or containment."`
	cli.TextFlags `set:"doc=line"`
	cli.ReadFlags
	cli.TableFlags
	cli.CommonFlags

	givenFlags []string // the names of the flags on the command line

	WholeJob wholeJob `cmd:"" hidden:"" default:"withargs"`
	Order    struct {
		Map orderMap `cmd:"" help:"Print 'id TAB w1,w2,…': each document's distinct words, rarest first."`
	} `cmd:"" help:"A Streaming stage (map) that lists each document's words, rarest first."`
	Prefix struct {
		Map    prefixMap    `cmd:"" help:"Emit each document once per word of its prefix (its rarest words)."`
		Reduce prefixReduce `cmd:"" help:"Print the matching pairs whose rarest shared word is the key."`
	} `cmd:"" help:"Streaming stages (map, reduce) of the prefix-filter join."`
	Naive struct {
		Map    naiveMap    `cmd:"" help:"Emit each document once per pair that contains it."`
		Reduce naiveReduce `cmd:"" help:"Compare the two documents of each pair."`
	} `cmd:"" help:"Streaming stages (map, reduce) that compare every pair."`
	dedupStages
}

// BeforeApply is called by kong.
func (t *Tool) BeforeApply(context *kong.Context) error {
	for _, element := range context.Path {
		if element.Flag != nil {
			t.givenFlags = append(t.givenFlags, element.Flag.Name)
		}
	}
	return nil
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Find every pair of similar documents, exactly. A document is the set of its words. Prints
'a TAB b TAB similarity', each pair once, in input order. A document with no words matches nothing.

For sets of n and m words that share o:

  jaccard       o / (n + m - o)
  cosine        o / sqrt(n * m)
  dice          2o / (n + m)
  containment   o / min(n, m)

--dedup prints 'id TAB kept-id TAB similarity' for every row. A row is dropped for the earliest kept
row that it matches, and a kept row has its own id as kept-id. --print kept prints the kept rows
instead, and --output-dir writes them to one file per input file. Compare long texts with --ngram 5.

To remove a test set from a corpus, give --against FILE --only-against --min-shared 1 and an --ngram
such as 13. A text of FILE that is shorter than that matches wherever it is quoted whole.

Documents beyond --mem are spilled; one must fit. As stages, a prefix mapper holds the word counts,
and its reducer the documents that have one word in their prefix.

Examples:

  mr-jaccard --threshold 0.6 notices.txt
  mr-jaccard --dedup --print kept --threshold 0.6 notices.txt
  mr-jaccard --ngram 2 --measure containment --threshold 1/2 --against book.txt notices.txt
  mr-jaccard --ngram 5 --print kept --output-dir clean shards
  mr-jaccard --exact --print dropped shards
  mr-jaccard --clusters --threshold 0.6 notices.txt
  mr-jaccard -H --text job,education --print kept bank.csv
  mr-tokenize --count notices.txt > counts.tsv
  mr-jaccard prefix map --frequencies counts.tsv notices.txt | mr-sort | mr-jaccard prefix reduce`
}

func (t *Tool) getPredicate() similarity.Predicate {
	return similarity.Predicate{Measure: t.Measure, Threshold: t.Threshold}
}

const zeroThresholdMessage = "at --threshold 0 every row is a duplicate of the first; increase it"

func newUsageError(message string) error { return cli.NewUsageError(errors.New(message)) }
