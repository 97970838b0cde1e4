package jaccard

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/job/jaccard/stages"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/text/token"
)

// documentFlags are the arguments of a mapper that reads documents.
type documentFlags struct {
	Files []string `arg:"" optional:"" sep:"none" name:"file" help:"Text files or directories; none, or -, is stdin."`
	cli.OutputFlags
}

type mapFlags struct {
	Frequencies string `required:"" placeholder:"FILE" help:"Rows of 'word TAB count' for every word, from mr-tokenize --count with the same word flags."`
	documentFlags
}

type (
	orderMap  struct{ mapFlags }
	prefixMap struct{ mapFlags }
	naiveMap  struct {
		IDs string `name:"ids" required:"" placeholder:"FILE" help:"The id of every document, as the first field of a row."`
		mapFlags
	}
	prefixReduce struct{ cli.StageFlags }
	naiveReduce  struct{ cli.StageFlags }
)

func (s *orderMap) Run(tool *Tool, env *cli.Env) error {
	return s.runMapper(tool, env, func(mapper *stages.Mapper, out *cli.Output) error {
		if s.OutputFormat() == format.JSONL {
			mapper.Input.UseJSONIDs()
		}
		columns := []encode.Column{{Name: "id", Type: mapper.Input.GetIDType()}, {Name: "words"}}
		if err := out.DeclareColumns(cli.NewTextSchema(s.OutputFlags, tool.TableFlags, columns...)); err != nil {
			return err
		}
		return mapper.MapOrder()
	})
}

func (s *prefixMap) Run(tool *Tool, env *cli.Env) error {
	if err := tool.requirePositiveThreshold(); err != nil {
		return err
	}
	mapPrefix := func(mapper *stages.Mapper) error { return mapper.MapPrefix(tool.getPredicate()) }
	return s.runShuffleMapper(tool, env, mapPrefix)
}

func (s *naiveMap) Run(tool *Tool, env *cli.Env) error {
	file, err := newSideFileOptions(env, s.IDs)
	if err != nil {
		return err
	}
	ids, err := stages.ReadDocumentIDs(file, env.WorkBudget())
	if err != nil {
		return err
	}
	return s.runShuffleMapper(tool, env, func(mapper *stages.Mapper) error { return mapper.MapNaive(ids) })
}

func (s *prefixReduce) Run(tool *Tool, env *cli.Env) error {
	if err := tool.requirePositiveThreshold(); err != nil {
		return err
	}
	return tool.runReducer(&s.StageFlags, env, func(reducer *stages.Reducer) (int64, error) {
		comparisonCount, err := reducer.ReducePrefix()
		env.AddCounter("candidates", reducer.CandidateCount)
		return comparisonCount, err
	})
}

func (s *naiveReduce) Run(tool *Tool, env *cli.Env) error {
	return tool.runReducer(&s.StageFlags, env, (*stages.Reducer).ReduceNaive)
}

func (t *Tool) requirePositiveThreshold() error {
	if t.Threshold.Numerator == 0 {
		return newUsageError("at --threshold 0 documents match without sharing a word; use the naive stages")
	}
	return nil
}

func newSideFileOptions(env *cli.Env, path string) (input.Options, error) {
	return env.NewInputOptions([]string{path}, cli.ReadFlags{CR: format.CRData}, cli.TableFlags{})
}

func (f *documentFlags) open(tool *Tool, env *cli.Env) (*token.Corpus, *cli.Output, error) {
	if tool.Doc == token.File {
		return nil, nil, newUsageError("a stage reads a document from one line; " +
			"make such lines with mr-tokenize --by-doc --doc file, and read them with --doc keyed --words space")
	}
	out, err := env.CreateOutput(f.OutputFlags)
	if err != nil {
		return nil, nil, err
	}
	tool.KeepsShortDocuments = true
	documents, err := cli.OpenDocuments(env, f.Files, tool.TextFlags, tool.ReadFlags, tool.TableFlags)
	return documents, out, err
}

func (f *mapFlags) runMapper(tool *Tool, env *cli.Env, run func(*stages.Mapper, *cli.Output) error) error {
	documents, out, err := f.open(tool, env)
	if err != nil {
		return err
	}
	if err := cli.RequireDocIDs(documents.Options().Doc, f.Files); err != nil {
		return err
	}
	file, err := newSideFileOptions(env, f.Frequencies)
	if err != nil {
		return err
	}
	order, err := stages.ReadWordOrder(file, env.WorkBudget())
	if err != nil {
		return err
	}
	return run(&stages.Mapper{Input: documents, Order: order, Out: out}, out)
}

// runShuffleMapper is runMapper for a stage whose output a reducer reads.
func (f *mapFlags) runShuffleMapper(tool *Tool, env *cli.Env, run func(*stages.Mapper) error) error {
	return f.runMapper(tool, env, func(mapper *stages.Mapper, out *cli.Output) error {
		if err := out.DeclareIntermediate(); err != nil {
			return err
		}
		if err := run(mapper); err != nil {
			return err
		}
		return mapper.PrintOrderChecksum()
	})
}

func (t *Tool) runReducer(flags *cli.StageFlags, env *cli.Env, run func(*stages.Reducer) (int64, error)) error {
	columns := newPairColumns(encode.Text, encode.Text)
	in, out, err := flags.OpenFinal(env, cli.NewTextSchema(flags.OutputFlags, t.TableFlags, columns...))
	if err != nil {
		return err
	}
	reducer := &stages.Reducer{Input: in, Out: out, Predicate: t.getPredicate(), Budget: env.WorkBudget()}
	comparisonCount, err := run(reducer)
	env.AddCounter("comparisons", comparisonCount)
	return err
}
