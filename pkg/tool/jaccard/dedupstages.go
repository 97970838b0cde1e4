package jaccard

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/job/jaccard/dedupstages"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// dedupStages are the stages of pipelines/dedup.sh.
type dedupStages struct {
	DedupWords struct {
		Map dedupWordsMap `cmd:"" help:"Print 'row TAB words TAB record' for each document."`
	} `cmd:"" help:"A Streaming stage (map) of dedup.sh that numbers and tokenizes the documents."`
	DedupSample struct {
		Map dedupSampleMap `cmd:"" help:"Print 'fingerprint TAB 1' for each n-gram of a sample of the documents."`
	} `cmd:"" help:"A Streaming stage (map) of dedup.sh that finds the frequent n-grams."`
	DedupPrefix struct {
		Map    dedupPrefixMap    `cmd:"" help:"Emit the fingerprints of each document's prefix, without its text."`
		Reduce dedupPrefixReduce `cmd:"" help:"Print 'row TAB first-row' for the documents that may match."`
	} `cmd:"" help:"Streaming stages (map, reduce) of dedup.sh that find the candidates."`
	DedupMerge struct {
		Reduce dedupMergeReduce `cmd:"" help:"Merge the components of all dedup-prefix reducers."`
	} `cmd:"" help:"A stage (reduce) of dedup.sh that connects the candidates."`
	DedupVerify struct {
		Map    dedupVerifyMap    `cmd:"" help:"Emit 'row TAB first-row TAB words' for each document that has a candidate."`
		Reduce dedupVerifyReduce `cmd:"" help:"Print 'row TAB kept-row TAB similarity' for each dropped document."`
	} `cmd:"" help:"Streaming stages (map, reduce) of dedup.sh that deduplicate each component."`
	DedupFilter struct {
		Map dedupFilterMap `cmd:"" help:"Print 'row TAB record' for each kept document."`
	} `cmd:"" help:"A Streaming stage (map) of dedup.sh that removes the dropped documents."`
}

type (
	dedupWordsMap struct {
		LinesBefore uint32 `placeholder:"N" help:"The number of input lines before this mapper's."`
		documentFlags
	}
	dedupSampleMap struct{ cli.StageFlags }
	dedupPrefixMap struct {
		Frequencies string `required:"" placeholder:"FILE" help:"The summed rows of dedup-sample map. Counts below 3 may be omitted."`
		Groups      uint16 `default:"1" placeholder:"N" help:"The number of keys, which should be that of the reducers."`
		cli.StageFlags
	}
	dedupPrefixReduce struct{ cli.StageFlags }
	dedupMergeReduce  struct{ cli.StageFlags }
	dedupVerifyMap    struct {
		Components string `required:"" placeholder:"FILE" help:"The output of dedup-merge reduce."`
		cli.StageFlags
	}
	dedupVerifyReduce struct{ cli.StageFlags }
	dedupFilterMap    struct {
		Dropped string `required:"" placeholder:"FILE" help:"The output of all dedup-verify reducers."`
		cli.StageFlags
	}
)

func (s *dedupWordsMap) Run(tool *Tool, env *cli.Env) error {
	documents, out, err := s.open(tool, env)
	if err == nil {
		err = out.DeclareIntermediate()
	}
	if err != nil {
		return err
	}
	if !documents.Reader.Options().FreeText && documents.Reader.Format() != format.JSONL {
		return newUsageError("dedup-words map reads lines of text or JSON Lines; " +
			"convert a table with mr-select -H --to jsonl")
	}
	return dedupstages.MapWords(documents, int(s.LinesBefore), out)
}

func (s *dedupSampleMap) Run(tool *Tool, env *cli.Env) error {
	return tool.runDedupStage(&s.StageFlags, env, (*dedupstages.Stage).MapSample)
}

func (s *dedupPrefixMap) Run(tool *Tool, env *cli.Env) error {
	if s.Groups == 0 {
		return newUsageError("--groups must be at least 1")
	}
	mapPrefixes := func(stage *dedupstages.Stage, file input.Options) error {
		return stage.MapPrefixes(file, int(s.Groups))
	}
	return tool.runWithSideFile(&s.StageFlags, env, s.Frequencies, mapPrefixes)
}

func (s *dedupPrefixReduce) Run(tool *Tool, env *cli.Env) error {
	return tool.runDedupStage(&s.StageFlags, env, (*dedupstages.Stage).ReducePrefixes)
}

func (s *dedupMergeReduce) Run(tool *Tool, env *cli.Env) error {
	return tool.runDedupStage(&s.StageFlags, env, (*dedupstages.Stage).MergeComponents)
}

func (s *dedupVerifyMap) Run(tool *Tool, env *cli.Env) error {
	return tool.runWithSideFile(&s.StageFlags, env, s.Components, (*dedupstages.Stage).MapComponents)
}

func (s *dedupVerifyReduce) Run(tool *Tool, env *cli.Env) error {
	return tool.runDedupStage(&s.StageFlags, env, func(stage *dedupstages.Stage) error {
		comparisonCount, err := stage.ReduceComponents()
		env.AddCounter("comparisons", comparisonCount)
		return err
	})
}

func (s *dedupFilterMap) Run(tool *Tool, env *cli.Env) error {
	return tool.runWithSideFile(&s.StageFlags, env, s.Dropped, (*dedupstages.Stage).MapKept)
}

func (t *Tool) runDedupStage(flags *cli.StageFlags, env *cli.Env, run func(*dedupstages.Stage) error) error {
	if t.Threshold.Numerator == 0 {
		return newUsageError(zeroThresholdMessage)
	}
	tokenOptions, err := cli.NewTokenOptions(env, t.TextFlags, t.ReadFlags)
	if err != nil {
		return err
	}
	in, out, err := flags.OpenIntermediate(env)
	if err != nil {
		return err
	}
	return run(&dedupstages.Stage{
		Input: in, Out: out, Predicate: t.getPredicate(), Scheme: shingle.Scheme{Width: tokenOptions.Ngram},
		Budget: env.WorkBudget(),
	})
}

func (t *Tool) runWithSideFile(
	flags *cli.StageFlags, env *cli.Env, path string, run func(*dedupstages.Stage, input.Options) error,
) error {
	return t.runDedupStage(flags, env, func(stage *dedupstages.Stage) error {
		file, err := newSideFileOptions(env, path)
		if err != nil {
			return err
		}
		return run(stage, file)
	})
}
