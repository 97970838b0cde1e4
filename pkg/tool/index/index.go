// Package index is the command line of mr-index.
package index

import (
	"errors"
	"fmt"
	"io"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/index"
	"mrkit/pkg/table/input"
	"mrkit/pkg/text/token"
)

// Tool is the command line.
type Tool struct {
	cli.CommonFlags

	Build  buildCommand  `cmd:"" help:"Index text, or rows of counts."`
	Lookup lookupCommand `cmd:"" help:"Print 'word doc count' for some words, highest count first."`
	Search searchCommand `cmd:"" help:"Print 'doc score' for a query, highest BM25 score first."`
	Dump   dumpCommand   `cmd:"" help:"Print 'word doc count' for every word."`
	Info   infoCommand   `cmd:"" help:"Verify every page's checksum, and print the index's settings and totals."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Build an inverted index in one file, and query it. The file stores the tokenizer's settings, so
queries are tokenized as the text was. A query reads only the pages it needs, and verifies each.

Examples:

  mr-index build -o book.idx book.txt
  mr-index lookup book.idx keeper light
  mr-index search --top 3 book.idx 'the keeper at dusk'
  printf 'keeper\nlight stairs\n' | mr-index search --top 1 book.idx`
}

type buildCommand struct {
	Output        string `short:"o" required:"" placeholder:"IDX" help:"The index to write; it is replaced atomically."`
	Counts        bool   `help:"The input is rows 'doc word count', in any order. Words are not normalized."`
	Fields        string `short:"f" placeholder:"FIELDS" help:"With --counts: the fields of the document, the word and the count (default: 1,2,3; in JSON Lines, doc,word,count)."`
	cli.TextFlags `set:"doc=line"`
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	Files []string `arg:"" optional:"" name:"file" help:"Files or directories; none, or -, is stdin."`
}

func (c *buildCommand) Run(env *cli.Env) error {
	if c.Counts {
		return c.buildFromCounts(env)
	}
	if c.Fields != "" {
		return cli.NewUsageError(errors.New("--fields describes rows of counts; add --counts"))
	}
	if c.DecimalComma != nil || c.Thousands != nil || c.Missing != nil {
		return cli.NewUsageError(errors.New("--decimal-comma, --thousands and --missing describe counts; add --counts"))
	}
	c.KeepsShortDocuments = true
	corpus, err := cli.OpenDocuments(env, c.Files, c.TextFlags, c.ReadFlags, c.TableFlags)
	if err != nil {
		return err
	}
	if err := cli.RequireDocIDs(corpus.Options().Doc, c.Files); err != nil {
		return err
	}
	return c.writeIndex(env, func(out io.Writer) (index.Totals, error) {
		return index.BuildFromText(corpus, env.WorkBudget(), out)
	})
}

func (c *buildCommand) buildFromCounts(env *cli.Env) error {
	if c.TextFlags != (cli.TextFlags{Words: token.Unicode, Ngram: 1, Doc: token.Line}) {
		return cli.NewUsageError(errors.New("--counts does not normalize words, so the flags for words do not apply; " +
			"to lower-case them, use mr-select --lower"))
	}
	options, err := env.NewInputOptions(c.Files, c.ReadFlags, c.TableFlags)
	if err != nil {
		return err
	}
	options.Missing = c.GetMissingValues()
	reader, err := input.Open(options)
	if err != nil {
		return err
	}
	if c.Fields == "" && reader.Header.IsOpen() {
		c.Fields = "doc,word,count" // the keys that dump prints
	}
	fields := index.CountFields{Doc: 0, Term: 1, Count: 2}
	if c.Fields != "" && (reader.Header != nil || !c.Header) { // an empty input has no header to resolve names in
		indexes, err := reader.Header.ResolveFields(c.Fields)
		if err != nil {
			return cli.NewUsageError(fmt.Errorf("--fields: %w", err))
		}
		if len(indexes) != 3 {
			return cli.NewUsageError(errors.New("--fields takes three fields: the document, the word and the count"))
		}
		fields = index.CountFields{Doc: indexes[0], Term: indexes[1], Count: indexes[2]}
	}
	if err := c.Apply(reader, reader.Header, func(field int) bool { return field == fields.Count }); err != nil {
		return err
	}
	return c.writeIndex(env, func(out io.Writer) (index.Totals, error) {
		return index.BuildFromCounts(reader, fields, env.WorkBudget(), out)
	})
}

func (c *buildCommand) writeIndex(env *cli.Env, build func(io.Writer) (index.Totals, error)) error {
	out, err := env.CreateRawOutput(c.Output)
	if err != nil {
		return err
	}
	totals, err := build(out)
	env.AddCounter("documents", int64(totals.DocCount))
	env.AddCounter("words", int64(totals.TermCount))
	env.AddCounter("postings", int64(totals.PostingCount))
	return err
}
