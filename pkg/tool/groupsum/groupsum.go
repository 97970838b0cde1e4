// Package groupsum is mr-groupsum.
package groupsum

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/job/group"
)

// Tool is the command line. All stages take the same flags.
type Tool struct {
	Key        []string `short:"k" sep:"none" placeholder:"FIELDS" help:"Key fields, such as 1,3-4 (default: 1); an empty list makes all rows one group."`
	Aggregate  []string `short:"a" sep:"none" placeholder:"LIST" help:"Aggregates, such as count,mean:2 (default: sum:2)."`
	IgnoreCase bool     `short:"i" help:"Case-fold the keys."`
	Sorted     bool     `help:"The input is sorted by key: stream it in constant memory, and verify the order."`
	ListSep    string   `default:"," placeholder:"TEXT" help:"Separator between the values of collect (default: a comma)."`
	Top        *int     `placeholder:"N" help:"Print only the N groups with the greatest first aggregate, greatest first; ties by key."`
	Bars       bool     `group:"Output" help:"With --to table, draw the first aggregate as bars."`
	Compress   bool     `group:"Resources" help:"Compress spill files."`
	cli.OutputFlags
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	cli.CommonFlags

	WholeJob wholeJob     `cmd:"" hidden:"" default:"withargs"`
	Map      mapStage     `cmd:"" help:"Convert rows to partial states."`
	Combine  combineStage `cmd:"" help:"Merge partial states."`
	Reduce   reduceStage  `cmd:"" help:"Convert partial states to results."`
}

// Help describes the tool.
func (*Tool) Help() string {
	return `Aggregate the rows of FILEs, or stdin, by key, in any input order. Prints the key fields, then
a column for each aggregate, sorted by key. Sums are exact. Data that exceeds --mem is spilled to disk.

Aggregates, where F and BY are fields:

  count  count:F              number of rows; of values
  sum:F                       exact
  min:F  max:F                of numbers, or of ISO dates and times
  mean:F  stddev:F            sample standard deviation; empty for one row
  median:F  quantile:F:Q      interpolated; Q from 0 to 1
  distinct:F                  number of distinct values
  first:F[:BY]  last:F[:BY]   F of the first or last row, in input order or by BY
  collect:F[:BY]              every F, in input order or by BY
  argmin:F:BY  argmax:F:BY    F of the row whose BY is the minimum or maximum

Each aggregate skips its missing values: an empty field, \N and, in a numeric field, NA, N/A, NaN
and null. It is empty if it has no value; a count is 0.

Only sum, min and max can be reapplied to their own output: a mean of means is wrong.
To distribute the others, run the stages map, combine and reduce with the same flags.

With -H, '$3' is always a position and '"3"' always a name, which may contain , : and -.

Examples:

  mr-tokenize book.txt | mr-groupsum
  mr-groupsum -H -k job -a count,mean:balance,median:balance bank.csv
  mr-groupsum -H -k job -a sum:balance --top 3 --to table --bars bank.csv
  mr-groupsum map -a mean:2 temperatures.tsv | mr-sort | mr-groupsum reduce -a mean:2`
}

type fileArguments struct {
	Files []string `arg:"" optional:"" name:"file" help:"Input files; none, or -, is stdin."`
}

type (
	wholeJob     fileArguments
	mapStage     fileArguments
	combineStage fileArguments
	reduceStage  fileArguments
)

func (s *wholeJob) Run(tool *Tool, env *cli.Env) error {
	return tool.run(env, s.Files, group.Options{})
}

func (s *mapStage) Run(tool *Tool, env *cli.Env) error {
	return tool.run(env, s.Files, group.Options{ToPartial: true})
}

func (s *combineStage) Run(tool *Tool, env *cli.Env) error {
	return tool.run(env, s.Files, group.Options{FromPartial: true, ToPartial: true})
}

func (s *reduceStage) Run(tool *Tool, env *cli.Env) error {
	return tool.run(env, s.Files, group.Options{FromPartial: true})
}
