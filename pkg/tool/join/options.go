package join

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/join"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

const maxWidth = 1 << 20

// prepareJoin translates the flags, opens each side that has files, and creates the output.
func (t *Tool) prepareJoin(env *cli.Env, leftFiles, rightFiles []string) (join.Options, *cli.Output, error) {
	options := join.Options{
		Kind: t.getKind(), FoldKeys: t.IgnoreCase, TrimKeys: t.Trim, NumericKeys: t.Numeric,
		Missing: t.GetMissingValues(), Fill: cell.Escape(t.Fill), CountUnmatchedRight: true,
	}
	if strings.ContainsAny(t.Fill, "\t\r\n") {
		return options, nil, cli.NewUsageError(fmt.Errorf("--fill %q must not contain a TAB or a line break", t.Fill))
	}
	if err := t.openTables(env, &options, leftFiles, rightFiles); err != nil {
		return options, nil, err
	}
	out, err := env.CreateOutput(t.OutputFlags)
	options.Budget = env.WorkBudget()
	return options, out, err
}

func (t *Tool) openTables(env *cli.Env, options *join.Options, leftFiles, rightFiles []string) (err error) {
	if slices.Contains(leftFiles, "-") && slices.Contains(rightFiles, "-") {
		return cli.NewUsageError(errors.New("only one side can be stdin; name a file for the other"))
	}
	options.Left, err = t.openTable(env, "left", leftFiles, t.LeftFlags, t.getKeyFieldSpecs(t.LeftKey))
	if err != nil {
		return err
	}
	options.Right, err = t.openTable(env, "right", rightFiles, t.RightFlags, t.getKeyFieldSpecs(t.RightKey))
	if err != nil {
		return err
	}
	if left, right := len(options.Left.KeyFields), len(options.Right.KeyFields); left != right {
		return cli.NewUsageError(fmt.Errorf(
			"LEFT's key has %d fields but RIGHT's has %d; give -1 and -2 the same number of fields", left, right))
	}
	return nil
}

func (t *Tool) openTable(
	env *cli.Env, side string, files []string, flags sideFlags, keyFieldSpecs []string,
) (table join.Table, err error) {
	var header *record.Header
	readFlags, tableFlags := flags.Apply(side+"-", t.ReadFlags, t.TableFlags)
	if files != nil {
		inputOptions, err := env.NewInputOptions(files, readFlags, tableFlags)
		if err != nil {
			return table, err
		}
		needsOnlyKeys := side == "right" && (t.Semi || t.Anti)
		table.IsProjected = needsOnlyKeys && flags.Width == 0 && isWorthProjecting(&inputOptions)
		inputOptions.AllowsWideRows = !table.IsProjected
		table.Reader, err = input.Open(inputOptions)
		if err != nil {
			return table, err
		}
		header = table.Reader.Header
	}
	if header.IsOpen() && keyFieldSpecs == nil { // the default must be checked too, as there may be no column
		keyFieldSpecs = []string{header.FormatPosition(0)}
	}
	table.KeyFields, err = header.ResolveKeyFields(keyFieldSpecs)
	mayHaveNames := tableFlags.Header || files == nil
	if err != nil && (header != nil || !mayHaveNames) {
		return table, cli.NewUsageError(fmt.Errorf("%s's key: %w", strings.ToUpper(side), err))
	}
	if err != nil { // there is no header to resolve names in, so only their count matters
		for index := range record.SplitUnquoted(strings.Join(keyFieldSpecs, ","), ',') {
			table.KeyFields = append(table.KeyFields, index)
		}
	}
	if header.IsOpen() { // the join checks Width
		table.Width = flags.Width
		return table, nil
	}
	table.Width = cmp.Or(flags.Width, header.Len())
	minWidth := slices.Max(table.KeyFields) + 1
	if table.Width != 0 && table.Width < minWidth || table.Width > maxWidth {
		return table, cli.NewUsageError(fmt.Errorf(
			"--%s-width must be from %d to %d, not %d; it includes the key fields",
			side, minWidth, maxWidth, table.Width))
	}
	return table, nil
}

// isWorthProjecting reports whether decoding costs less for fewer fields.
func isWorthProjecting(options *input.Options) bool {
	if len(options.Files) == 0 {
		return false
	}
	name := options.ResolveFormat(options.Files[0])
	return name == format.CSV || name == format.JSONL
}

// getKeyFieldSpecs returns sideFieldSpecs, which are the arguments of -1 or -2, or else those of -k.
func (t *Tool) getKeyFieldSpecs(sideFieldSpecs []string) []string {
	if strings.Join(sideFieldSpecs, "") != "" {
		return sideFieldSpecs
	}
	return t.Key
}

func (t *Tool) getKind() join.Kind {
	switch {
	case t.Left:
		return join.Left
	case t.Full:
		return join.Full
	case t.Semi:
		return join.Semi
	case t.Anti:
		return join.Anti
	}
	return join.Inner
}
