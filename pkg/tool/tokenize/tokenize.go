// Package tokenize is mr-tokenize.
package tokenize

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/job/wordcount"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/text/token"
)

// Tool is the command line.
type Tool struct {
	Count bool `xor:"output" help:"Print 'word TAB total', sorted by word."`
	ByDoc bool `xor:"output" help:"Print 'id TAB words', space-separated, one row for each document."`
	cli.OutputFlags
	cli.TextFlags `set:"doc=line"`
	cli.ReadFlags
	cli.TableFlags
	cli.CommonFlags
	Files []string `arg:"" optional:"" name:"file" help:"Text files or directories; none, or -, is stdin."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Split text into words, and print 'word TAB 1' for each: the mapper of a word count.
--count runs the whole word count, and spills data that exceeds --mem to disk.

Examples:

  mr-tokenize book.txt | mr-sort | mr-groupsum
  mr-tokenize --count --ngram 2 book.txt | mr-sort -k2,2nr --top 10
  mr-tokenize --by-doc --stop stop-words.txt book.txt`
}

// Run opens the documents, and prints them in the format that the flags select.
func (t *Tool) Run(env *cli.Env) error {
	t.WordsOnly = !t.ByDoc
	t.KeepsShortDocuments = t.ByDoc
	out, err := env.CreateOutput(t.OutputFlags)
	if err != nil {
		return err
	}
	corpus, err := cli.OpenDocuments(env, t.Files, t.TextFlags, t.ReadFlags, t.TableFlags)
	if err != nil {
		return err
	}
	docKind := corpus.Options().Doc
	needsWholeFiles := docKind == token.File && (t.First > 0 || t.Ngram > 1)
	if t.ByDoc || needsWholeFiles {
		if err := cli.RequireDocIDs(docKind, t.Files); err != nil {
			return err
		}
	}
	columns := []encode.Column{{Name: "word"}, {Name: "count", Type: encode.Number}}
	if t.ByDoc {
		if t.OutputFormat() == format.JSONL {
			corpus.UseJSONIDs()
		}
		columns = []encode.Column{{Name: "id", Type: corpus.GetIDType()}, {Name: "words"}}
	}
	err = out.DeclareColumns(cli.NewTextSchema(t.OutputFlags, t.TableFlags, columns...))
	switch {
	case err != nil:
		return err
	case t.Count:
		return wordcount.CountWords(corpus, env.WorkBudget(), out)
	case t.ByDoc:
		return wordcount.PrintDocuments(corpus, out)
	}
	return wordcount.PrintWords(corpus, out)
}
