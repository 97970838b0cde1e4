// Package parquet is the command line of mr-parquet.
package parquet

import (
	"fmt"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/parquet/reader"
	"mrkit/pkg/job/parquet/writer"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/source"
)

// Tool is the command line.
type Tool struct {
	cli.CommonFlags

	Read   readCommand   `cmd:"" help:"Print the rows of Parquet files, with a header."`
	Write  writeCommand  `cmd:"" help:"Write a table as a Parquet file."`
	Schema schemaCommand `cmd:"" help:"Print the name and type of each column."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Convert between Parquet and the formats that the other tools read. A directory is one table, whose
key=value subdirectories are columns. Structs, lists and maps are printed as JSON.

Examples:

  mr-parquet write -H --type date=date --type 'amount=decimal(12,2)' -o payments.parquet payments.csv
  mr-parquet schema payments.parquet
  mr-parquet read -f payer,amount payments.parquet | mr-groupsum -H -a sum:amount
  mr-parquet read --to jsonl payments.parquet`
}

type readCommand struct {
	Fields   []string              `short:"f" sep:"none" placeholder:"FIELDS" help:"Print only these columns: names, positions, ranges, or paths into structs such as req.path."`
	NoHeader bool                  `help:"Do not print the column names."`
	Binary   reader.BinaryEncoding `enum:"raw,hex,base64" default:"raw" placeholder:"raw|hex|base64" help:"How to print binary columns (default: raw)."`
	cli.OutputFlags
	Files []string `arg:"" optional:"" name:"file" help:"Parquet files or directories; none, or -, is stdin."`
}

func (c *readCommand) Run(env *cli.Env) error {
	out, err := env.CreateOutput(c.OutputFlags)
	if err != nil {
		return err
	}
	dataset, err := openDataset(env, c.Files)
	if err != nil {
		return err
	}
	defer dataset.Close()
	selection, err := dataset.Select(reader.PrintOptions{
		Fields: c.Fields, PrintsJSON: c.OutputFormat() == format.JSONL, BinaryEncoding: c.Binary,
	})
	if err != nil {
		return cli.NewUsageError(fmt.Errorf("-f: %w", err))
	}
	schema := encode.Schema{Columns: selection.GetColumns(), PrintsHeader: !c.NoHeader}
	if err := out.DeclareColumns(schema); err != nil {
		return err
	}
	return selection.PrintRows(out)
}

type schemaCommand struct {
	cli.OutputFlags
	Files []string `arg:"" optional:"" name:"file" help:"Parquet files or directories; none, or -, is stdin."`
}

func (c *schemaCommand) Run(env *cli.Env) error {
	out, err := env.CreateOutput(c.OutputFlags)
	if err != nil {
		return err
	}
	dataset, err := openDataset(env, c.Files)
	if err != nil {
		return err
	}
	defer dataset.Close()
	schema := encode.Schema{Columns: encode.NewColumns(encode.Text, "name", "type"), PrintsHeader: true}
	if err := out.DeclareColumns(schema); err != nil {
		return err
	}
	return dataset.PrintSchema(out)
}

func openDataset(env *cli.Env, paths []string) (*reader.Dataset, error) {
	if err := reader.CheckDirectories(paths); err != nil {
		return nil, err
	}
	options, err := env.NewInputOptions(paths, cli.ReadFlags{}, cli.TableFlags{})
	if err != nil {
		return nil, err
	}
	return reader.Open(reader.Options{
		Files: options.Files, Budget: env.Budget,
		TotalBytes: &options.Stats.TotalBytes, BytesRead: &options.Stats.BytesRead,
	})
}

type writeCommand struct {
	Output      string             `short:"o" required:"" placeholder:"FILE" help:"The file to write; it is replaced only on success."`
	Fields      []string           `short:"f" sep:"none" placeholder:"FIELDS" help:"Write only these fields."`
	Type        []string           `sep:"none" placeholder:"FIELDS=TYPE" help:"Store these fields as string, binary, boolean, int32, int64, float, double, decimal(P,S), date, timestamp, timestamptz or json. Repeatable (default: string, or the types of JSON Lines)."`
	Compression writer.Compression `enum:"snappy,zstd,gzip,none" default:"snappy" placeholder:"CODEC" help:"Compress with snappy (default), zstd, gzip or none."`
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	Files []string `arg:"" optional:"" name:"file" help:"Tables or directories; none, or -, is stdin."`
}

func (c *writeCommand) Run(env *cli.Env) error {
	if source.IsCompressed(c.Output) || format.LookupSuffix(source.GetFormatSuffix(c.Output)) != "" {
		return cli.NewUsageError(fmt.Errorf("-o %s names another format or a compressed file; "+
			"name it .parquet, and choose its codec with --compression", c.Output))
	}
	options, err := env.NewInputOptions(c.Files, c.ReadFlags, c.TableFlags)
	if err != nil {
		return err
	}
	options.Missing = c.GetMissingValues()
	rows, err := input.Open(options)
	if err != nil {
		return err
	}
	table, err := writer.NewTable(rows, c.Fields, c.Type)
	if err != nil {
		return cli.NewUsageError(err)
	}
	if err := c.Apply(rows, rows.Header, table.IsNumericField); err != nil {
		return err
	}
	out, err := env.CreateRawOutput(c.Output)
	if err != nil {
		return err
	}
	return table.WriteFile(out, writer.Options{Budget: env.WorkBudget(), Compression: c.Compression, Warn: env.Warn})
}
