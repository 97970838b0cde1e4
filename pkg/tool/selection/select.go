// Package selection is mr-select.
package selection

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"mrkit/pkg/cli"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/job/filter"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// Tool is the command line.
type Tool struct {
	Fields     []string `short:"f" sep:"none" placeholder:"FIELDS" help:"Fields to print, in this order, such as 3,1,5-7,9- (default: all, then the computed ones)."`
	Exclude    []string `short:"x" sep:"none" placeholder:"FIELDS" help:"Fields to omit."`
	Filter     []string `sep:"none" placeholder:"EXPR" help:"Keep only rows for which an expression is true; may repeat."`
	Compute    []string `sep:"none" placeholder:"NAME=EXPR" help:"Add a field, or replace the one of that name; may repeat."`
	Where      []string `short:"w" sep:"none" placeholder:"TEST" help:"Short for a --filter of one field and one value, such as 'balance>=500' or job=retired; may repeat."`
	Bin        []string `sep:"none" placeholder:"FIELD:BINS" help:"Replace a number with the name of its bin, as in 'balance:Low<=500,Medium<=1500,High'; may repeat."`
	Lower      []string `sep:"none" placeholder:"FIELDS" help:"Lower-case these fields, and the values that they are tested against."`
	Trim       bool     `help:"Strip the spaces around every field, before the tests."`
	Unquote    bool     `help:"Strip the quotes that enclose a field; other quotes remain."`
	Compose    bool     `help:"Normalize to Unicode NFC, before the tests."`
	Number     bool     `short:"n" help:"Prepend the row's line number, from 1, not counting headers and skipped titles."`
	NoHeader   bool     `help:"Do not print the header."`
	HeaderFrom string   `placeholder:"FILE" help:"-H for a Streaming mapper: FILE is a copy of the input's first lines, for the splits that lack them. Prints no header."`
	Names      []string `placeholder:"NAME" help:"Name the fields of an input that has no header, from the first. Prints no header."`
	cli.OutputFlags
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	cli.CommonFlags
	Files []string `arg:"" optional:"" name:"file" help:"Input files; none, or -, is stdin."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Filter rows, compute fields and print the chosen ones, in input order.
--filter, --where and --compute run in the order given, and each sees the fields computed before it.
Without -f, JSON Lines records are printed whole.

An expression has exact decimal numbers, "strings", true, false, nil and:

  fields      price  req.path  $3  field("unit price")
  operators   + - * / %  == != < <= > >=  and or not  in [1, 2]  matches "regexp"  contains "text"
              test ? a : b   x ?? default   text[start:end]
  numbers     number(text)  round(x, digits)  floor(x)  abs(x)  log(x)
  text        len  lower  upper  trim  concat(a, b)  replace(text, old, new)  extract(text, "(regexp)")
  dates       date(text, "%m/%d/%Y")  epoch(text)
  checks      n > 0 or error("message")

A --where test is a field, an operator and a value that needs no quotes:

  =  !=                  equal or unequal as text
  <  <=  >  >=  ==  <>   by value for a number or an ISO date or time; by bytes for text, or a value in quotes
  ~  !~                  contains or does not contain a match of a regular expression

Examples:

  mr-select -f 2,1 --where '2>20' temperatures.tsv
  mr-select -H --filter 'balance < 100 or job in ["student", "retired"]' --to csv bank.csv
  mr-select -H --compute 'monthly=round(balance / 12, 2)' -f job,monthly --to jsonl bank.csv
  mr-select -H -f balance --bin 'balance:Low<=500,Medium<=1500,High' bank.csv | mr-groupsum -H -a count`
}

// Run filters and projects the input.
func (t *Tool) Run(env *cli.Env, commandLine *kong.Context) error {
	if err := t.validateFlags(); err != nil {
		return cli.NewUsageError(err)
	}
	memoryLimit := env.Budget.Bytes // before the output takes its part
	out, err := env.CreateOutput(t.OutputFlags)
	if err != nil {
		return err
	}
	reader, header, err := t.openInput(env)
	if err != nil {
		return err
	}
	if t.Header && header == nil { // the input is empty, so field names cannot be resolved
		return reader.ForEachChunk(nil, func() func(*input.Chunk) error { return discardChunk })
	}
	plan, err := filter.NewPlan(header, t.newOptions(env, commandLine, memoryLimit))
	if err != nil {
		return cli.NewUsageError(err)
	}
	if err := t.Apply(reader, plan.InputHeader(), plan.MayBeNumeric); err != nil {
		return err
	}
	if err := t.declareOutput(out, plan, reader.Format()); err != nil {
		return err
	}
	if err := plan.Run(reader, out); err != nil {
		return err
	}
	if stage.HasPartialInput() { // another task's rows may resolve an ambiguity
		return nil
	}
	return cli.NewUsageError(plan.CheckAmbiguities())
}

func (t *Tool) newOptions(env *cli.Env, commandLine *kong.Context, memoryLimit int) filter.Options {
	if t.Compose {
		filter.ComposeArguments(t.Fields, t.Exclude, t.Filter, t.Compute, t.Where, t.Bin, t.Lower,
			t.DecimalComma, t.Thousands)
	}
	convertedNumbers := t.Thousands
	if t.HasDecimalCommas() {
		convertedNumbers = slices.Concat(t.Thousands, t.DecimalComma)
	}
	return filter.Options{
		Steps: t.listSteps(commandLine), Fields: t.Fields, Exclude: t.Exclude, Bins: t.Bin, Lower: t.Lower,
		ConvertedNumbers: convertedNumbers, Missing: t.GetMissingValues(),
		Trim: t.Trim, Unquote: t.Unquote, Compose: t.Compose, NumberRows: t.Number,
		OutputFormat: t.OutputFormat(), Budget: env.WorkBudget(), ProcessBytes: memoryLimit,
	}
}

// listSteps merges the arguments of three flags, in the order of the command line.
func (t *Tool) listSteps(commandLine *kong.Context) []filter.Step {
	arguments := map[filter.StepKind][]string{filter.Where: t.Where, filter.Filter: t.Filter, filter.Compute: t.Compute}
	var steps []filter.Step
	for _, element := range commandLine.Path {
		if element.Flag == nil {
			continue
		}
		kind := filter.StepKind(element.Flag.Name)
		if len(arguments[kind]) > 0 {
			steps = append(steps, filter.Step{Kind: kind, Argument: arguments[kind][0]})
			arguments[kind] = arguments[kind][1:]
		}
	}
	return steps
}

func (t *Tool) declareOutput(out *cli.Output, plan *filter.Plan, inputFormat format.Name) error {
	if plan.PrintsRecords() {
		out.DeclarePassThrough()
		return nil
	}
	printsHeader := t.Header && !t.NoHeader && t.HeaderFrom == ""
	return out.DeclareColumns(encode.Schema{
		Columns: plan.DescribeColumns(), PrintsHeader: printsHeader,
		HasWholeLines: t.PrintsTextLines(inputFormat) && plan.PrintsAllFields(),
	})
}

func discardChunk(*input.Chunk) error { return nil }

func (t *Tool) validateFlags() error {
	switch {
	case t.Number && cli.ReadsStdin(t.Files) && stage.InPartialSplit():
		return errors.New("this task reads one split of a Streaming job, so it cannot number the rows; " +
			"number them before the job")
	case t.Names != nil && (t.Header || t.HeaderFrom != ""):
		return errors.New("--names is for an input without a header; omit -H and --header-from, and add --skip 1")
	case t.Unquote && (t.HasDecimalCommas() || t.Thousands != nil):
		return errors.New("--decimal-comma or --thousands would miss the numbers in quotes; " +
			"use --csv instead of --unquote, or unquote in an earlier mr-select step")
	}
	return nil
}

func (t *Tool) openInput(env *cli.Env) (*input.Reader, *record.Header, error) {
	if t.HeaderFrom == "" {
		reader, err := env.OpenInput(t.Files, t.ReadFlags, t.TableFlags)
		if err != nil {
			return nil, nil, err
		}
		if t.Names == nil {
			return reader, reader.Header, nil
		}
		if reader.Header.IsOpen() {
			return nil, nil, cli.NewUsageError(errors.New("the keys of JSON Lines are its names; omit --names"))
		}
		return reader, record.NewHeader(t.Names), nil
	}
	tableFlags := t.TableFlags
	tableFlags.Header = true
	headerReader, err := t.readHeaderFile(env, &tableFlags)
	if err != nil {
		return nil, nil, err
	}
	if cli.ReadsStdin(t.Files) && stage.InLaterSplit() {
		tableFlags.Header = false
		tableFlags.Skip = 0
	}
	reader, err := env.OpenInput(t.Files, t.ReadFlags, tableFlags)
	if err != nil {
		return nil, nil, err
	}
	return reader, headerReader.Header, headerReader.CheckSameHeader(reader)
}

// readHeaderFile reads --header-from. It stores the file's format in tableFlags, as a later split might be misdetected.
func (t *Tool) readHeaderFile(env *cli.Env, tableFlags *cli.TableFlags) (*input.Reader, error) {
	options, err := env.NewInputOptions([]string{t.HeaderFrom}, t.ReadFlags, *tableFlags)
	if err != nil {
		return nil, err
	}
	options.Stats = nil
	options.Raw, options.UsesFields = true, true
	options.Budget.Jobs = 1
	reader, err := input.Open(options)
	if err != nil {
		return nil, err
	}
	if reader.Header.IsOpen() {
		return nil, cli.NewUsageError(errors.New("JSON Lines has no header; replace --header-from by --from jsonl"))
	}
	if reader.Header == nil {
		return nil, fmt.Errorf("%s: the file has no header; give --header-from the input's first lines", t.HeaderFrom)
	}
	return reader, reader.ForEachChunk(nil, func() func(*input.Chunk) error {
		return func(chunk *input.Chunk) error {
			if chunk.IsCSV() || chunk.Format == format.TSV {
				tableFlags.Sep, tableFlags.CSV = chunk.Separator, chunk.IsCSV()
			}
			return nil
		}
	})
}
