package pagerank

import (
	"errors"
	"fmt"

	"mrkit/pkg/cli"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/job/pagerank"
	"mrkit/pkg/job/pagerank/graphfile"
	"mrkit/pkg/job/pagerank/stages"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/input"
)

type graphMap struct {
	graphFlags
	cli.OutputFlags
}

// Run prints partial state rows.
func (g *graphMap) Run(env *cli.Env) error {
	out, err := env.CreateOutput(g.OutputFlags)
	if err != nil {
		return err
	}
	if err := out.DeclareIntermediate(); err != nil {
		return err
	}
	reader, err := g.openGraph(env)
	if err != nil {
		return err
	}
	nodes, err := g.newNodeTable(env, reader, 0)
	if err != nil {
		return err
	}
	defer warnAboutMissingWeights(env, reader)
	return stages.MapGraph(reader, nodes, out, env.WorkBudget())
}

// readTeleportTable returns nil if path is empty.
func (f idFlags) readTeleportTable(env *cli.Env, path string) (*graphfile.TeleportTable, error) {
	if path == "" {
		return nil, nil
	}
	file, err := f.newPersonalizeFile(env, path, cli.ReadFlags{})
	if err != nil {
		return nil, err
	}
	return file.ReadTable(env.WorkBudget())
}

type graphReduce struct {
	cli.StageFlags
	simpleFlag
	idFlags
	personalizeFlag
}

// Run prints each node's state row.
func (g *graphReduce) Run(env *cli.Env) error {
	teleports, err := g.readTeleportTable(env, g.Personalize)
	if err != nil {
		return err
	}
	in, out, err := g.OpenIntermediate(env)
	if err != nil {
		return err
	}
	counters, err := stages.ReduceGraph(in, out, g.Simple, teleports)
	counters.Report(env.AddCounter)
	if errors.Is(err, pagerank.ErrSimpleWeighted) {
		return cli.NewUsageError(pagerank.ErrSimpleWeighted)
	}
	return err
}

type nodeCountFlag struct {
	NodeCount uint64 `required:"" placeholder:"N" group:"Counters of the previous job" help:"The number of nodes."`
}

type roundMap struct {
	cli.StageFlags
	nodeCountFlag
}

// Run prints the state rows and their contributions.
func (r *roundMap) Run(env *cli.Env) error {
	in, out, err := r.OpenIntermediate(env)
	if err != nil {
		return err
	}
	return stages.MapRound(in, out, r.NodeCount, env.WorkBudget())
}

type roundCombine struct{ cli.StageFlags }

// Run sums each node's contributions.
func (r *roundCombine) Run(env *cli.Env) error {
	in, out, err := r.OpenIntermediate(env)
	if err != nil {
		return err
	}
	return stage.ReduceValues(in, out, stages.NewRoundCombiner)
}

type roundReduce struct {
	cli.StageFlags
	nodeCountFlag
	DanglingNodes uint64 `placeholder:"N" group:"Counters of the previous job" help:"The number of nodes with no out-edges and no rank yet."`
	DanglingMass  uint64 `required:"" placeholder:"N" group:"Counters of the previous job" help:"The total rank of the other nodes with no out-edges."`
	Personalized  *int   `placeholder:"N" group:"Counters of the previous job" help:"The number of --personalize nodes in the graph, as a check."`
	dampingFlag
	personalizeFlag
	idFlags
	Last bool `help:"Print 'node rank' instead of state rows."`
}

// Run prints each node with its new rank.
func (r *roundReduce) Run(env *cli.Env) error {
	if err := r.checkDamping(); err != nil {
		return err
	}
	if r.DanglingNodes > r.NodeCount || r.DanglingMass > 1<<63 {
		return cli.NewUsageError(errors.New("--dangling-nodes or --dangling-mass exceeds the graph's total; " +
			"pass the counters of the previous job unchanged"))
	}
	teleports, err := r.readTeleportTable(env, r.Personalize)
	switch {
	case err != nil:
		return err
	case r.Personalized == nil:
	case teleports != nil && *r.Personalized != teleports.Len():
		return fmt.Errorf("the graph has only %d of the %d nodes in %s; correct or remove the others",
			*r.Personalized, teleports.Len(), r.Personalize)
	case teleports == nil && *r.Personalized > 0:
		return cli.NewUsageError(errors.New("the previous job had --personalize; give the same file here"))
	}
	in, out, err := r.open(env)
	if err != nil {
		return err
	}
	previous := stages.Counters{NodeCount: r.NodeCount, DanglingNodeCount: r.DanglingNodes}
	previous.DanglingMass = pagerank.Mass(r.DanglingMass)
	options := stages.RoundOptions{Previous: previous, Damping: r.Damping, Teleports: teleports, IsLast: r.Last}
	counters, err := stages.ReduceRound(in, out, options)
	counters.Report(env.AddCounter)
	return err
}

// open makes the ids of the last round text, as the rows between stages have no types.
func (r *roundReduce) open(env *cli.Env) (input.Options, *cli.Output, error) {
	if r.Last {
		return r.OpenFinal(env, encode.Schema{Columns: pagerank.ListColumns(encode.Text, false)})
	}
	return r.OpenIntermediate(env)
}
