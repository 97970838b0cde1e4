// Package sort is mr-sort.
package sort

import (
	"errors"
	"fmt"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/sort"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// statusTrouble is the exit status of a check that could not decide, as 1 means that the input is out of order.
const statusTrouble = 2

// Tool is the command line.
type Tool struct {
	Key        []string  `short:"k" sep:"none" placeholder:"KEY" help:"Sort by F[.C][FLAGS][,F[.C][FLAGS]], or by a list of NAME[:FLAGS] with -H or JSON Lines; may repeat."`
	Stable     bool      `short:"s" help:"Keep rows with equal keys in input order, instead of comparing the whole rows."`
	Unique     bool      `short:"u" help:"Print only the first of the rows with equal keys."`
	Merge      bool      `short:"m" help:"Merge sorted files, and verify their order."`
	Check      checkFlag `short:"c" help:"Only check the order. Exit with 1 at the first row out of order, and with 2 on any other error."`
	CheckQuiet bool      `short:"C" help:"As -c, but do not report that row; also --check=quiet."`
	Zero       bool      `short:"z" name:"zero-terminated" help:"Rows are terminated by NUL instead of a line feed."`
	Top        *int      `placeholder:"N" help:"Print only the first N rows."`
	Per        []string  `sep:"none" placeholder:"FIELDS" help:"Apply --top to each group of rows that agree in FIELDS. Groups are printed in byte order."`
	Combine    string    `enum:",sum" default:"" placeholder:"sum" help:"Merge rows that differ only in their last field, and sum that field."`
	OrderFlags
	cli.OutputFlags
	FileList string `name:"files0-from" placeholder:"FILE" group:"Input" help:"Read the input files' names, each terminated by NUL, from FILE; - is stdin."`
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	Compress bool `group:"Resources" help:"Compress spill files."`
	cli.CommonFlags
	Files []string `arg:"" optional:"" name:"file" help:"Input files or directories; none, or -, is stdin."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Sort rows on all cores, as LC_ALL=C sort -t TAB does, spilling data that exceeds --mem. With
--from whitespace, fields are those of GNU sort without -t. Rows are printed as they came, unless --to or
the suffix of -o names another format.

Unlike in GNU sort, -n parses exponents, and a numeric key must be empty, missing (NA), or start with a number
that ends at a blank or at the key's end. Digit groups, as in 1 200, and a key that no row has are errors.

Examples:

  mr-tokenize book.txt | mr-sort | mr-groupsum --sorted
  mr-sort -k1,1 -k2,2nr temperatures.tsv
  mr-sort -H -k job,balance:nr bank.csv
  mr-sort -H -k balance:nr --top 3 --per job bank.csv
  ls -lh | mr-sort --from whitespace -k5,5h
  mr-sort -H -R --seed 1 --top 5 --to jsonl bank.csv`
}

// ShortHIsNotHelp frees -h for --human-numeric-sort.
func (*Tool) ShortHIsNotHelp() {}

func (t *Tool) isQuietCheck() bool { return t.CheckQuiet || t.Check.isQuiet }

func (t *Tool) isCheck() bool { return t.Check.printsDisorder || t.isQuietCheck() }

func (t *Tool) convertsNumbers() bool { return t.HasDecimalCommas() || t.Thousands != nil }

// Run sorts, merges or checks the input.
func (t *Tool) Run(env *cli.Env) error {
	if err := t.validateFlags(); err != nil {
		return cli.NewUsageError(err)
	}
	if !t.isCheck() {
		return t.writeRows(env)
	}
	err := t.checkOrder(env)
	switch {
	case err != nil && !errors.Is(err, sort.ErrOutOfOrder):
		if _, hasStatus := errors.AsType[*cli.StatusError](err); !hasStatus {
			return &cli.StatusError{Status: statusTrouble, Err: err}
		}
	case err != nil && t.isQuietCheck():
		return cli.ErrQuietFailure
	}
	return err
}

func (t *Tool) checkOrder(env *cli.Env) error {
	job, err := t.openJob(env, env.Budget.Bytes)
	if err != nil || job.LacksHeader() {
		return err
	}
	return job.CheckOrder()
}

func (t *Tool) writeRows(env *cli.Env) error {
	processBytes := env.Budget.Bytes // CreateOutput takes its buffers from env.Budget
	out, err := env.CreateOutput(t.OutputFlags)
	if err != nil {
		return err
	}
	job, err := t.openJob(env, processBytes)
	if err != nil || job.LacksHeader() {
		return err
	}
	if job.ConvertsRows() {
		schema := cli.DescribeInputColumns(job.HeaderReader())
		if t.Combine != "" && len(schema.Columns) > 0 {
			schema.Columns[len(schema.Columns)-1].Type = encode.Number
		}
		err = out.DeclareColumns(schema)
	} else {
		out.DeclarePassThrough()
		err = job.WriteHeader(out)
	}
	if err != nil {
		return err
	}
	return job.WriteRows(out)
}

// openJob opens the input and, unless the job lacks its header, resolves the fields that the flags name.
func (t *Tool) openJob(env *cli.Env, processBytes int) (*sort.Job, error) {
	inputOptions, err := t.newInputOptions(env)
	if err != nil {
		return nil, err
	}
	convertsRows, err := t.ConvertsRows(&inputOptions)
	if err != nil {
		return nil, err
	}
	if t.Zero && convertsRows {
		return nil, cli.NewUsageError(fmt.Errorf("-z prints rows as they came, not as %s; "+
			"omit -z, or --to and the format's suffix in -o", t.OutputFormat()))
	}
	job, err := sort.Open(inputOptions, sort.Options{
		KeySpecs:        t.Key,
		DefaultOrder:    t.getOrder(),
		Seed:            t.Seed,
		Stable:          t.Stable,
		Unique:          t.Unique,
		Merge:           t.Merge,
		CheckOnly:       t.isCheck(),
		SumLastField:    t.Combine != "",
		Top:             t.Top,
		GroupFields:     t.Per,
		ConvertsRows:    convertsRows,
		ConvertsNumbers: t.convertsNumbers(),
		Compress:        t.Compress,
		Budget:          env.WorkBudget(),
		ProcessBytes:    processBytes,
		Warn:            env.Warn,
	})
	if err != nil || job.LacksHeader() {
		return job, err
	}
	if err := job.ResolveKeys(); err != nil {
		return nil, cli.NewUsageError(err)
	}
	for _, reader := range job.Readers() {
		if err := t.Apply(reader, job.HeaderReader().Header, job.IsNumericField); err != nil {
			return nil, err
		}
	}
	return job, nil
}

func (t *Tool) newInputOptions(env *cli.Env) (options input.Options, err error) {
	files := t.Files
	if t.FileList != "" {
		files, err = sort.ReadFileList(t.FileList, env.Budget)
		if err != nil {
			return options, fmt.Errorf("--files0-from: %w", err)
		}
	}
	table := t.TableFlags
	if table.From == format.Whitespace && table.Sep != "" { // as in GNU sort, -t replaces the default field rule
		table.From = format.TSV
	}
	options, err = env.NewInputOptions(files, t.ReadFlags, table)
	options.ZeroTerminated = t.Zero
	options.Missing = t.GetMissingValues()
	return options, err
}

func (t *Tool) validateFlags() error {
	printsRows := t.OutputFlags != cli.OutputFlags{} || t.Top != nil || t.Combine != ""
	decodesRows := t.GetFormat() == format.CSV || t.GetFormat() == format.JSONL ||
		t.Escape != "" || t.convertsNumbers()
	switch {
	case t.Top != nil && *t.Top < 0:
		return errors.New("--top must not be negative")
	case t.Per != nil && t.Top == nil:
		return errors.New("--per needs --top N; to sort by those fields, give them to -k")
	case t.Check.printsDisorder && t.isQuietCheck():
		return errors.New("-c reports the first row out of order, and -C does not; choose one")
	case t.isCheck() && printsRows:
		return errors.New("-c and -C print nothing, so they take no -o, --to, --flatten, --top or --combine")
	case t.Unique && t.Combine != "":
		return errors.New("-u drops rows that --combine would add up; choose one")
	case t.Combine != "" && t.HasDecimalCommas():
		return errors.New("--combine prints sums with a decimal point; " +
			"convert the table to TSV first, with mr-select --decimal-comma")
	case t.Zero && decodesRows:
		return errors.New("CSV, JSON Lines, --escape, --thousands and --decimal-comma need rows that end in " +
			"line feeds; omit -z")
	case t.FileList != "" && t.Files != nil:
		return errors.New("--files0-from names the input files, so no others may follow; omit one of the two")
	}
	return nil
}
