package tfidf

import (
	"errors"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/tfidf"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/text/token"
)

type (
	countJob struct {
		Map     countMap `cmd:"" help:"Count the words of each document. The counters give the values for --docs and --total-words."`
		Combine combine  `cmd:"" help:"Sum sorted counts."`
		Reduce  combine  `cmd:"" help:"Sum sorted counts."`
	}
	lengthJob struct {
		Map     lengthMap    `cmd:"" help:"Key the counts by document."`
		Combine combine      `cmd:"" help:"Sum sorted partial totals."`
		Reduce  lengthReduce `cmd:"" help:"Print 'word doc n N'."`
	}
	spreadJob struct {
		Map     spreadMap    `cmd:"" help:"Key the counts by word."`
		Combine combine      `cmd:"" help:"Sum sorted partial totals."`
		Reduce  spreadReduce `cmd:"" help:"Print 'word doc n N m'."`
	}
	scoreJob struct {
		Map    scoreMap    `cmd:"" help:"Score the output of spread reduce."`
		Reduce scoreReduce `cmd:"" help:"Score the sorted output of spread map."`
	}
	rankJob struct {
		Map     rankMap    `cmd:"" help:"Compute weights from the output of spread reduce, keyed by document."`
		Combine combine    `cmd:"" help:"Sum sorted partial totals."`
		Reduce  rankReduce `cmd:"" help:"Print the scores, by document."`
	}

	countMap     inputFiles
	combine      inputFiles
	lengthMap    inputFiles
	lengthReduce inputFiles
	spreadMap    inputFiles
	spreadReduce inputFiles
	scoreMap     inputFiles
	scoreReduce  inputFiles
	rankMap      inputFiles
	rankReduce   inputFiles
)

func (c *countMap) Run(t *Tool, env *cli.Env) error {
	out, err := env.CreateOutput(t.OutputFlags)
	if err != nil {
		return err
	}
	if err := out.DeclareIntermediate(); err != nil {
		return err
	}
	corpus, err := cli.OpenDocuments(env, c.Files, t.TextFlags, t.ReadFlags, t.TableFlags)
	if err != nil {
		return err
	}
	// The counts of a file's splits add up to the file's, unless a word depends on the preceding ones.
	docKind := corpus.Options().Doc
	if docKind != token.File || t.First > 0 || t.Ngram > 1 {
		if err := cli.RequireDocIDs(docKind, c.Files); err != nil {
			return err
		}
	}
	return t.runJob(env, corpus, out, tfidf.Options{Scheme: tfidf.Count})
}

func (c *combine) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).Combine, declareIntermediate)
}

func (c *lengthMap) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).MapLength, declareIntermediate)
}

func (c *lengthReduce) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).ReduceLength, declareIntermediate)
}

func (c *spreadMap) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).MapSpread, declareIntermediate)
}

func (c *spreadReduce) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).ReduceSpread, declareIntermediate)
}

func (c *scoreMap) Run(t *Tool, env *cli.Env) error {
	return t.runScoreStage(env, c.Files, (*tfidf.Stage).MapScore)
}

func (c *scoreReduce) Run(t *Tool, env *cli.Env) error {
	return t.runScoreStage(env, c.Files, (*tfidf.Stage).ReduceScore)
}

func (c *rankMap) Run(t *Tool, env *cli.Env) error {
	return t.runWeightingStage(env, c.Files, (*tfidf.Stage).MapRank, declareIntermediate)
}

func (c *rankReduce) Run(t *Tool, env *cli.Env) error {
	return t.runStage(env, c.Files, (*tfidf.Stage).ReduceRank, t.declareScores)
}

type (
	stageFunc   func(*tfidf.Stage) error
	declareFunc func(*cli.Output) error // says what a stage prints
)

func declareIntermediate(out *cli.Output) error { return out.DeclareIntermediate() }

// declareScores makes the ids text, as the rows between stages have no types.
func (t *Tool) declareScores(out *cli.Output) error {
	return out.DeclareColumns(t.newScoreSchema(encode.Text))
}

func (t *Tool) runScoreStage(env *cli.Env, files []string, run stageFunc) error {
	if options := t.newOptions(); options.NeedsDocumentVector() {
		return cli.NewUsageError(errors.New(
			"--top and --scheme sklearn need all of a document's weights; run spread reduce, and then the rank job"))
	}
	return t.runWeightingStage(env, files, run, t.declareScores)
}

func (t *Tool) runWeightingStage(env *cli.Env, files []string, run stageFunc, declare declareFunc) error {
	switch {
	case t.Docs == 0:
		return cli.NewUsageError(errors.New(
			"a stage cannot count the documents; pass --docs, which count map --stats reports as documents"))
	case t.TotalWords == 0 && t.Scheme == tfidf.BM25:
		return cli.NewUsageError(errors.New(
			"bm25 needs the mean document length; pass --total-words, which count map --stats reports as words"))
	}
	return t.runStage(env, files, run, declare)
}

// runStage reads an earlier stage's output. The input flags describe the original text, so it ignores them.
func (t *Tool) runStage(env *cli.Env, files []string, run stageFunc, declare declareFunc) error {
	in, out, err := (&cli.StageFlags{Files: files, OutputFlags: t.OutputFlags}).Open(env)
	if err != nil {
		return err
	}
	if err := declare(out); err != nil {
		return err
	}
	return run(&tfidf.Stage{Options: t.newOptions(), In: in, Out: out, Budget: env.WorkBudget()})
}
