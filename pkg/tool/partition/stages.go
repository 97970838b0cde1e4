package partition

import (
	"errors"
	"slices"

	"mrkit/pkg/cli"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/job/partition"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

type (
	sampleStage struct {
		Group int `placeholder:"N" help:"Keep rows that are equal in the first N keys in one range."`
		fileArguments
	}
	splittersStage fileArguments
	mapStage       struct {
		Splitters string `placeholder:"FILE" help:"The output of the splitters stage; not needed for one part."`
		Group     int    `placeholder:"N" help:"Keep rows that are equal in the first N keys in one range."`
		fileArguments
	}
	reduceStage fileArguments
)

var errStageFlags = cli.NewUsageError(
	errors.New("a stage reads plain rows and prints to stdout, so it takes no -H, CSV or -o, nor JSON Lines, " +
		"--escape, --to or --compress"))

func (t *Tool) parseSortKeys(groupKeyCount int) (*partition.SortKeys, error) {
	if t.Header {
		return nil, errStageFlags
	}
	keys, err := partition.ParseSortKeys(t.Key, groupKeyCount)
	if err != nil {
		return nil, cli.NewUsageError(err)
	}
	return keys, t.checkPartCount()
}

// runStage calls run with a Stage that reads files and prints to stdout.
func (t *Tool) runStage(env *cli.Env, files []string, run func(partition.Stage) error) error {
	options, err := env.NewInputOptions(files, t.ReadFlags, t.TableFlags)
	if err != nil {
		return err
	}
	needsDecoding := func(name string) bool {
		return options.ResolveFormat(name) == format.CSV || options.ResolveFormat(name) == format.JSONL
	}
	hasOutputFlags := t.Directory != "" || t.To != "" || t.Flatten || t.Compress != ""
	hasEncodedRows := t.Escape != "" || needsDecoding("-") || slices.ContainsFunc(options.Files, needsDecoding)
	if t.Header || hasOutputFlags || hasEncodedRows {
		return errStageFlags
	}
	out, err := env.CreateOutput(cli.OutputFlags{})
	if err != nil {
		return err
	}
	out.DeclarePassThrough()
	options.Raw, options.Intermediate = true, true // a stage sorts any lines, so it skips the checks for tables
	in, err := input.Open(options)
	if err != nil {
		return err
	}
	return run(partition.Stage{In: in, Out: out, PartCount: t.Parts, Budget: env.Budget})
}

func (s *sampleStage) Run(t *Tool, env *cli.Env) error {
	keys, err := t.parseSortKeys(s.Group)
	if err != nil {
		return err
	}
	if err := partition.LimitSampleJobs(&env.Budget, t.Parts); err != nil {
		return err
	}
	return t.runStage(env, s.Files, func(step partition.Stage) error { return step.Sample(keys) })
}

func (s *splittersStage) Run(t *Tool, env *cli.Env) error {
	if err := t.checkPartCount(); err != nil {
		return err
	}
	if err := partition.LimitSampleJobs(&env.Budget, t.Parts); err != nil {
		return err
	}
	return t.runStage(env, s.Files, partition.Stage.SelectSplitters)
}

func (s *mapStage) Run(t *Tool, env *cli.Env) error {
	keys, err := t.parseSortKeys(s.Group)
	if err != nil {
		return err
	}
	var splitters []string
	if s.Splitters != "" {
		splitters, err = partition.ReadSplitters(s.Splitters, t.Parts, env.Budget)
	} else if t.Parts > 1 {
		err = cli.NewUsageError(errors.New("several parts need --splitters FILE"))
	}
	if err != nil {
		return err
	}
	err = t.runStage(env, s.Files, func(step partition.Stage) error { return step.Map(keys, splitters) })
	if err != nil || s.Splitters != "" { // the splitters stage has checked the keys against all the rows
		return err
	}
	missing := keys.Presence.FindMissing(t.Sep != "")
	switch {
	case missing == nil:
		return nil
	case stage.HasPartialInput() && !missing.SuggestsSeparator(): // the key may be in another task's rows
		env.Warn(missing.Error())
		return nil
	}
	return missing
}

func (s *reduceStage) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, s.Files, partition.Stage.Reduce)
}
