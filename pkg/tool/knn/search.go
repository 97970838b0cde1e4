package knn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/knn"
	"mrkit/pkg/job/knn/dataset"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
)

// searchFlags describe the inputs and the metric, for the whole job and the mapper.
type searchFlags struct {
	countFlags
	Metric      knn.Metric `enum:",edit,euclidean,manhattan,cosine,dot,jaccard,tfidf" default:"" placeholder:"NAME" help:"edit (default, unless every feature is a number), euclidean, manhattan, cosine, dot (the negated inner product), jaccard over blank-separated words, or tfidf (1 − cosine of TF-IDF vectors)."`
	Weights     string     `placeholder:"W,W…" help:"A weight for each feature (default: all 1)."`
	MaxDistance string     `placeholder:"D" help:"Omit neighbours farther than D."`
	Fold        bool       `help:"Ignore case in text features."`
	ExcludeSelf bool       `help:"Skip training rows that have the query's id."`

	ID            string `name:"id" xor:"id" placeholder:"FIELD" group:"Fields" help:"The training id (default: the field called id, or 1)."`
	NoID          bool   `name:"no-id" xor:"id" group:"Fields" help:"Rows have no id; use their line numbers."`
	Label         string `xor:"label" placeholder:"FIELD" group:"Fields" help:"The training label (default: inferred from the headers, or 2; 1 with --no-id)."`
	NoLabel       bool   `xor:"label" group:"Fields" help:"Training rows have no label, and none is printed."`
	Features      string `placeholder:"FIELDS" group:"Fields" help:"The training features, such as 3,5-8 (default: all the other fields)."`
	QueryID       string `name:"query-id" xor:"query-id" placeholder:"FIELD" group:"Fields" help:"The query's id (default: as for --id)."`
	QueryNoID     bool   `name:"query-no-id" xor:"query-id" group:"Fields" help:"Only the queries have no id."`
	QueryLabel    string `placeholder:"FIELD" group:"Fields" help:"The query's true label, for --accuracy."`
	QueryFeatures string `placeholder:"FIELDS" group:"Fields" help:"The query's features (default: those with the training features' names, or all the other fields)."`
	Show          string `placeholder:"FIELDS" group:"Fields" help:"Append these fields of the neighbour to each row."`
	QueryShow     string `placeholder:"FIELDS" group:"Fields" help:"Append these fields of the query, before those of --show."`

	cli.WordFlags
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	NoHeader   bool       `group:"Input" help:"Read a first row whose id is 'id' as data."`
	TrainInput inputFlags `embed:"" prefix:"train-" group:"One input only"`
	QueryInput inputFlags `embed:"" prefix:"query-" group:"One input only"`
}

// inputFlags override, for one input, the flags that describe both.
type inputFlags struct {
	cli.InputOverrides
	DecimalComma []string `sep:"none" placeholder:"FIELDS" help:"--decimal-comma for this input."`
	Thousands    []string `sep:"none" placeholder:"FIELDS" help:"--thousands for this input."`
}

// openTraining returns options whose queries are not yet open.
func (s *searchFlags) openTraining(env *cli.Env, files []string) (*dataset.Options, error) {
	spec, err := s.parseSpec()
	if err != nil {
		return nil, cli.NewUsageError(err)
	}
	options := &dataset.Options{
		Spec: spec, FoldsCase: s.Fold, NoHeader: s.NoHeader, NeedsTrueLabels: s.Accuracy != "",
		Training: dataset.Input{
			ID: s.ID, NoID: s.NoID, Label: s.Label, NoLabel: s.NoLabel, Features: s.Features, Show: s.Show,
		},
		Queries: dataset.Input{
			ID: s.QueryID, NoID: s.QueryNoID, Label: s.QueryLabel, Features: s.QueryFeatures, Show: s.QueryShow,
		},
		AddCounter: env.AddCounter, Warn: env.Warn,
	}
	if s.Metric == knn.TFIDF {
		options.Words, err = cli.NewTokenOptions(env, cli.TextFlags{WordFlags: s.WordFlags}, s.ReadFlags)
		if err != nil {
			return nil, err
		}
	}
	options.Budget = env.WorkBudget()
	return options, s.openInput(env, &options.Training, files, s.TrainInput, "train-")
}

// openInputs returns the options for dataset.Search.
func (s *searchFlags) openInputs(env *cli.Env, trainingFiles, queryFiles []string) (*dataset.Options, error) {
	if cli.ReadsStdin(trainingFiles) && cli.ReadsStdin(queryFiles) {
		return nil, cli.NewUsageError(errors.New("the training rows and the queries cannot both come from stdin; " +
			"name a file for one"))
	}
	options, err := s.openTraining(env, trainingFiles)
	if err != nil {
		return nil, err
	}
	return options, s.openInput(env, &options.Queries, queryFiles, s.QueryInput, "query-")
}

// convertUsageError gives an error of package dataset its exit code.
func convertUsageError(err error) error {
	if usageErr, ok := errors.AsType[*dataset.UsageError](err); ok {
		return cli.NewUsageError(usageErr)
	}
	return err
}

// openInput completes in, whose field selection is already set.
func (s *searchFlags) openInput(env *cli.Env, in *dataset.Input, files []string, own inputFlags, prefix string) error {
	reading, table := own.Apply(prefix, s.ReadFlags, s.TableFlags)
	options, err := env.NewInputOptions(files, reading, table)
	if err != nil {
		return err
	}
	options.Missing = s.GetMissingValues()
	in.ReadsStdin = cli.ReadsStdin(files)
	in.HeaderFlag = own.Header
	in.HasHeader = options.Header
	if err := in.DetectNPY(options.Files); err != nil {
		return cli.NewUsageError(err)
	}
	if in.NPYFiles != nil {
		return nil
	}
	in.Reader, err = input.Open(options)
	if err != nil || !s.Metric.IsNumeric() {
		return err
	}
	numbers := s.NumberFlags
	if own.DecimalComma != nil {
		numbers.DecimalComma = own.DecimalComma
	}
	if own.Thousands != nil {
		numbers.Thousands = own.Thousands
	}
	return numbers.Apply(in.Reader, in.Reader.Header, in.NewFeatureFilter())
}

func (s *searchFlags) parseSpec() (spec knn.Spec, err error) {
	spec = knn.Spec{Metric: s.Metric, MaxDistance: math.Inf(1), ExcludeSelf: s.ExcludeSelf}
	spec.K, _, err = s.parseCounts()
	if err != nil {
		return spec, err
	}
	if s.MaxDistance != "" {
		maxDistance, ok := decimal.ParseFloat([]byte(s.MaxDistance))
		if !ok || maxDistance < 0 && s.Metric != knn.Dot {
			return spec, fmt.Errorf("--max-distance takes a number from 0, not %q", s.MaxDistance)
		}
		spec.MaxDistance = maxDistance
	}
	if s.Fold && s.Metric.IsNumeric() {
		return spec, fmt.Errorf("--fold is for text, and --metric %s is for numbers", s.Metric)
	}
	if !s.AreDefault() && s.Metric != knn.TFIDF {
		return spec, errors.New("the flags for words, such as --stem and --ngram, need --metric tfidf")
	}
	if s.Accuracy != "" && s.Show+s.QueryShow != "" {
		return spec, errors.New("--accuracy prints only totals; omit --show and --query-show")
	}
	if s.Weights != "" {
		spec.Weights, err = s.parseWeights()
	}
	return spec, err
}

func (s *searchFlags) parseWeights() (weights []float64, err error) {
	for item := range strings.SplitSeq(s.Weights, ",") {
		weight, ok := decimal.ParseFloat([]byte(item))
		if !ok || weight != 0 && (weight < knn.MinWeight || weight > knn.MaxWeight) {
			return nil, fmt.Errorf("a weight is 0 or a number from %g to %g, not %q",
				knn.MinWeight, knn.MaxWeight, item)
		}
		if s.Metric == knn.TFIDF && (weight != math.Trunc(weight) || weight > knn.MaxTermWeight) {
			return nil, fmt.Errorf("with --metric tfidf, a weight is a whole number up to %d, not %q",
				knn.MaxTermWeight, item)
		}
		weights = append(weights, weight)
	}
	if slices.Max(weights) == 0 {
		return nil, errors.New("--weights needs a weight above 0")
	}
	return weights, nil
}
