package index

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mrkit/pkg/cli"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/index"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

// indexFlags is common to the commands that read an index.
type indexFlags struct {
	cli.OutputFlags
	Path string `arg:"" name:"idx" help:"The index."`
}

// withIndex opens the index and the output, and calls use.
func (f *indexFlags) withIndex(env *cli.Env, use func(*index.Index, *cli.Output) error) error {
	return index.WithFile(f.Path, env.Budget, func(file *index.Index) error {
		env.ReserveStopList(&file.Text)
		out, err := env.CreateOutput(f.OutputFlags)
		if err != nil {
			return err
		}
		return use(file, out)
	})
}

// queryFlags is common to lookup and search.
type queryFlags struct {
	indexFlags
	Top        *int   `placeholder:"K" help:"Print only the first K documents of each result (default: all)."`
	IDField    string `name:"id" placeholder:"FIELD" group:"Input" help:"In a table of queries, the id (default: 1; in JSON Lines, the line number)."`
	TextFields string `name:"text" placeholder:"FIELDS" group:"Input" help:"In a table of queries, the text (default: all but the id; in JSON Lines, text)."`
	cli.ReadFlags
	cli.TableFlags
}

// A queryRun is one run of lookup or search.
type queryRun struct {
	*queryFlags
	args        []string // the queries; if there are none, stdin has them
	runQuery    index.QueryFunc
	listColumns func(*index.Index) []encode.Column
	printsIDs   bool // of the queries on stdin
}

func (q queryRun) run(env *cli.Env) error {
	top := *cmp.Or(q.Top, new(index.NoLimit))
	if top < 1 {
		return cli.NewUsageError(errors.New("--top must be at least 1"))
	}
	return q.withIndex(env, func(file *index.Index, out *cli.Output) error {
		pool := file.NewReaderPool(env.WorkBudget(), out)
		defer pool.Close()
		columns := q.listColumns(file)
		if len(q.args) > 0 {
			if err := q.declareColumns(out, columns); err != nil {
				return err
			}
			return q.runArguments(pool, top)
		}
		if q.printsIDs {
			columns = append([]encode.Column{{Name: "query"}}, columns...)
		}
		if q.readsTable() {
			return q.runTable(env, file, out, columns, pool, top)
		}
		options, err := env.NewInputOptions(nil, q.ReadFlags, q.TableFlags)
		if err != nil {
			return err
		}
		if err := q.declareColumns(out, columns); err != nil {
			return err
		}
		return pool.RunLines(options, q.printsIDs, q.runQuery, top)
	})
}

func (q queryRun) declareColumns(out *cli.Output, columns []encode.Column) error {
	return out.DeclareColumns(cli.NewTextSchema(q.OutputFlags, q.TableFlags, columns...))
}

func (q queryRun) readsTable() bool {
	return cmp.Or(q.GetFormat(), format.Text) != format.Text || q.Sep+q.Escape+q.IDField+q.TextFields != ""
}

func (q queryRun) runArguments(pool *index.ReaderPool, top int) error {
	return pool.ForRanges(len(q.args), 1, func(reader *index.Reader, task *parallel.Task, i, _ int) error {
		err := q.runQuery(reader, task, index.Query{Text: []byte(q.args[i])}, top)
		if errors.Is(err, record.ErrInvalidUTF8) {
			return cli.NewUsageError(fmt.Errorf("%q is not valid UTF-8; pass it on stdin, with --encoding", q.args[i]))
		}
		return err
	})
}

func (q queryRun) runTable(
	env *cli.Env, file *index.Index, out *cli.Output, columns []encode.Column, pool *index.ReaderPool, top int,
) error {
	text := cli.TextFlags{Doc: token.Keyed, IDField: q.IDField, TextFields: q.TextFields}
	options, err := env.NewInputOptions(nil, q.ReadFlags, q.TableFlags)
	if err != nil {
		return err
	}
	queries, err := cli.OpenCorpusWithOptions(index.ConfigureQueryInput(options), file.GetQueryOptions(), text)
	if err != nil {
		return err
	}
	if q.printsIDs {
		if q.OutputFormat() == format.JSONL {
			queries.UseJSONIDs()
		}
		columns[0].Type = queries.GetIDType()
	}
	if err := q.declareColumns(out, columns); err != nil {
		return err
	}
	return pool.RunRows(queries, q.runQuery, top)
}

type lookupCommand struct {
	queryFlags
	Words []string `arg:"" optional:"" name:"word" help:"Words to look up; with none, each line of stdin."`
}

func (c *lookupCommand) Run(env *cli.Env) error {
	return queryRun{
		queryFlags: &c.queryFlags, args: c.Words,
		runQuery: (*index.Reader).Lookup, listColumns: (*index.Index).ListLookupColumns,
	}.run(env)
}

type searchCommand struct {
	queryFlags
	Query []string `arg:"" optional:"" help:"One query. With none, each line of stdin is a query, or 'id TAB query', and its rows start with the query or the id."`
}

func (c *searchCommand) Run(env *cli.Env) error {
	search := queryRun{
		queryFlags: &c.queryFlags, printsIDs: true,
		runQuery: (*index.Reader).Search, listColumns: (*index.Index).ListSearchColumns,
	}
	if len(c.Query) > 0 {
		search.args = []string{strings.Join(c.Query, " ")}
	}
	return search.run(env)
}

type dumpCommand struct {
	indexFlags
	Header bool `short:"H" help:"Print a header, except in TSV."`
}

func (c *dumpCommand) Run(env *cli.Env) error {
	return c.withIndex(env, func(file *index.Index, out *cli.Output) error {
		schema := cli.NewTextSchema(c.OutputFlags, cli.TableFlags{Header: c.Header}, file.ListLookupColumns()...)
		if err := out.DeclareColumns(schema); err != nil {
			return err
		}
		pool := file.NewReaderPool(env.WorkBudget(), out)
		defer pool.Close()
		return pool.Dump()
	})
}

type infoCommand struct{ indexFlags }

func (c *infoCommand) Run(env *cli.Env) error { return c.withIndex(env, printInfo) }

func printInfo(file *index.Index, out *cli.Output) error {
	if err := file.VerifyChecksums(); err != nil {
		return err
	}
	if err := out.DeclareColumns(encode.Schema{Columns: encode.NewColumns(encode.Text, "name", "value")}); err != nil {
		return err
	}
	text := file.Text
	rows := fmt.Appendf(nil, "source\t%s\nrule\t%s\nkeep-case\t%t\nstop-words\t%d\nfirst\t%d\nngram\t%d\n",
		file.Source, text.Rule, text.KeepCase, len(text.StopWords()), text.MaxWordsPerDocument, text.Ngram)
	if text.Pattern != "" {
		rows = fmt.Appendf(rows, "token-pattern\t%s\n", cell.Escape(text.Pattern))
	}
	if text.FoldsAccents {
		rows = append(rows, "fold-accents\ttrue\n"...)
	}
	if text.StemLanguage != "" {
		rows = fmt.Appendf(rows, "stem\t%s\n", text.StemLanguage)
	}
	if text.CharNgram > 0 {
		rows = fmt.Appendf(rows, "char-ngram\t%d\n", text.CharNgram)
	}
	rows = fmt.Appendf(rows, "documents\t%d\nwords\t%d\npostings\t%d\ntokens\t%d\n",
		file.DocCount, file.TermCount, file.PostingCount, file.TokenCount)
	_, err := out.Write(rows)
	return err
}
