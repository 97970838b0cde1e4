// Package partition is the command line of mr-partition. The algorithms are in mrkit/pkg/job/partition.
package partition

import (
	"cmp"
	"errors"
	"fmt"

	"mrkit/pkg/cli"
	"mrkit/pkg/hadoop/streaming"
	"mrkit/pkg/job/partition"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/source"
)

// Tool is the command line.
type Tool struct {
	Parts     int         `short:"n" placeholder:"N" help:"The number of parts."`
	Key       []string    `short:"k" sep:"none" placeholder:"FIELDS" help:"Key fields, such as 1,3-4 (default: 1). In a stage, one of mr-sort's keys; may repeat."`
	Directory string      `short:"o" name:"output" placeholder:"DIR" help:"The directory for the parts, which gets all of them or none. It must be absent or empty."`
	To        format.Name `enum:",tsv,csv,jsonl,excel" default:"" placeholder:"FORMAT" help:"Convert the rows to tsv, csv, jsonl or excel (default: write them as they came)."`
	Flatten   bool        `help:"With --to, write a TAB or line break inside a cell as a space."`
	Compress  string      `enum:",gz,zst" default:"" placeholder:"gz|zst" help:"Compress the parts."`
	cli.ReadFlags
	cli.TableFlags
	cli.CommonFlags

	WholeJob  wholeJob       `cmd:"" hidden:"" default:"withargs"`
	Sample    sampleStage    `cmd:"" help:"Print a sample of the rows' sort keys."`
	Splitters splittersStage `cmd:"" help:"Select the bounds of N ranges from the samples."`
	Map       mapStage       `cmd:"" help:"Tag each row with its range's token and its sort key."`
	Reduce    reduceStage    `cmd:"" help:"Remove the tags."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Partition the rows of FILEs, or stdin, into DIR/part-00000... by murmur3 of the key, so that each part
can be reduced independently. Rows keep their bytes and their order. With -H every part gets the header.
Parts of CSV and JSON Lines, and compressed parts, have the usual suffixes.

The stages partition by range instead. They are the steps of a sort across a Streaming job's reducers.

Examples:

  mr-tokenize book.txt | mr-partition -n 4 -o parts
  printf '%s\0' parts/part-* | xargs -0 -P 4 -I {} mr-groupsum -o {} {}
  mr-sort -m parts/part-*
  mr-partition -H -k job -n 8 -o by-job bank.csv
  mr-partition -H -k job -n 8 --to jsonl --compress zst -o records bank.csv`
}

type fileArguments struct {
	Files []string `arg:"" optional:"" name:"file" help:"Input files or directories; none, or -, is stdin."`
}

type wholeJob fileArguments

func (w *wholeJob) Run(t *Tool, env *cli.Env) error {
	if err := t.checkPartCount(); err != nil {
		return err
	}
	if t.Directory == "" {
		return cli.NewUsageError(errors.New("name a directory for the parts with -o DIR"))
	}
	in, err := t.openTable(env, w.Files)
	if err != nil {
		return err
	}
	keyLists := t.Key
	if t.Header && in.Header == nil { // an empty file has no header to resolve names in, and no rows
		keyLists = nil
	}
	keyFields, err := in.Header.ResolveKeyFields(keyLists)
	if err != nil {
		return cli.NewUsageError(fmt.Errorf("-k: %w", err))
	}
	directory, err := partition.NewOutputDirectory(t.Directory)
	if err != nil {
		return err
	}
	env.OnInterrupt(directory.Abort)
	return partition.ByHash(in, directory, partition.HashOptions{
		KeyFields: keyFields, PartCount: t.Parts, Format: t.newPartFormat(in), Budget: env.WorkBudget(),
	})
}

func (t *Tool) newPartFormat(in *input.Reader) partition.PartFormat {
	partFormat := partition.PartFormat{
		Name: cmp.Or(t.To, in.Format()), Flattens: t.Flatten, KeepsCR: t.CR == format.CRData,
		Codec: source.LookupCodec("part." + t.Compress),
	}
	if !in.Options().Raw {
		partFormat.Schema = new(cli.DescribeInputColumns(in))
	}
	return partFormat
}

func (t *Tool) checkPartCount() error {
	if t.Parts < 1 || t.Parts > streaming.MaxReducers {
		return cli.NewUsageError(fmt.Errorf("give the number of parts, from 1 to %d, with -n N", streaming.MaxReducers))
	}
	return nil
}

// openTable returns a reader that is Raw unless the rows are converted.
func (t *Tool) openTable(env *cli.Env, files []string) (*input.Reader, error) {
	options, err := env.NewInputOptions(files, t.ReadFlags, t.TableFlags)
	if err != nil {
		return nil, err
	}
	convertsRows, err := cli.OutputFlags{To: t.To, Flatten: t.Flatten}.ConvertsRows(&options)
	if err != nil {
		return nil, err
	}
	options.Raw = !convertsRows
	options.UsesFields = true
	return input.Open(options)
}
