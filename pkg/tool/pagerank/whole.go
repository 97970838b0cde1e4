package pagerank

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/pagerank"
	"mrkit/pkg/job/pagerank/graphfile"
	"mrkit/pkg/table/encode"
)

type wholeJob struct {
	graphFlags
	simpleFlag
	dampingFlag
	Iterations    *int     `xor:"stop" placeholder:"N" group:"Ranking" help:"Run exactly N rounds."`
	Tolerance     *float64 `xor:"stop" placeholder:"E" group:"Ranking" help:"Run until the ranks' errors provably sum to under E (default: 1e-9)."`
	MaxIterations int      `default:"10000" placeholder:"N" group:"Ranking" help:"Fail if the tolerance takes more than N rounds (default: 10000)."`
	personalizeFlag
	Degrees bool `help:"Add two columns: the node's in-degree and out-degree."`
	Top     *int `placeholder:"K" help:"Print only the first K nodes."`
	cli.OutputFlags
}

// Run ranks the graph.
func (w *wholeJob) Run(env *cli.Env) error {
	options, err := w.newRankOptions()
	if err != nil {
		return err
	}
	out, err := env.CreateOutput(w.OutputFlags)
	if err != nil {
		return err
	}
	reader, err := w.openGraph(env)
	if err != nil {
		return err
	}
	graph, err := w.loadGraph(env, reader)
	if err != nil {
		return err
	}
	warnAboutMissingWeights(env, reader)
	if w.Personalize != "" {
		file, err := w.newPersonalizeFile(env, w.Personalize, w.ReadFlags)
		if err == nil {
			options.TeleportVector, err = file.ReadVector(graph.Nodes)
		}
		if err != nil {
			return err
		}
	}
	ranks, err := graph.Rank(options)
	if errors.Is(err, pagerank.ErrNotConverged) {
		return fmt.Errorf("%w; increase --tolerance or --max-iterations, decrease --damping, "+
			"or give --iterations instead of --tolerance", err)
	} else if err != nil {
		return err
	}
	env.AddCounter("nodes", int64(graph.Nodes.Len()))
	env.AddCounter("edges", int64(graph.EdgeCount()))
	env.AddCounter("rounds", int64(ranks.RoundCount))
	columns := pagerank.ListColumns(reader.GetIDType(), w.Degrees)
	if err := out.DeclareColumns(encode.Schema{Columns: columns, PrintsHeader: w.Header}); err != nil {
		return err
	}
	return ranks.Print(out, *cmp.Or(w.Top, new(math.MaxInt)), env.WorkBudget())
}

func (w *wholeJob) newRankOptions() (options pagerank.RankOptions, err error) {
	const defaultTolerance = 1e-9
	options = pagerank.RankOptions{Damping: w.Damping, MaxRounds: w.MaxIterations}
	options.Tolerance = *cmp.Or(w.Tolerance, new(defaultTolerance))
	switch {
	case !(options.Tolerance > 0):
		err = errors.New("--tolerance takes a number above 0")
	case w.Top != nil && *w.Top < 0, w.Iterations != nil && *w.Iterations < 0, w.MaxIterations < 0:
		err = errors.New("--top, --iterations and --max-iterations take numbers from 0")
	case w.Simple && w.Weighted:
		err = pagerank.ErrSimpleWeighted
	case w.Iterations != nil:
		options.MaxRounds, options.Tolerance = *w.Iterations, 0
	case w.Damping == 1:
		err = errors.New("with --damping 1 the ranks may not converge; give --iterations")
	}
	return options, cmp.Or(cli.NewUsageError(err), w.checkDamping())
}

func (w *wholeJob) loadGraph(env *cli.Env, reader *graphfile.Reader) (*pagerank.Graph, error) {
	nodes, err := w.newNodeTable(env, reader, reader.Size())
	if err != nil {
		return nil, err
	}
	graph, err := pagerank.NewGraph(nodes, pagerank.GraphOptions{
		Budget: env.WorkBudget(), Weighted: w.Weighted, Undirected: w.Undirected, Simple: w.Simple,
		Degrees: w.Degrees, Personalized: w.Personalize != "",
	})
	if err != nil {
		return nil, err
	}
	return graph, explainMemoryError(reader.Load(graph), env, nodes)
}
