// Package pagerank is the mr-pagerank command.
package pagerank

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/cli"
	"mrkit/pkg/job/pagerank"
	"mrkit/pkg/job/pagerank/graphfile"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// Tool is the command line of mr-pagerank.
type Tool struct {
	cli.CommonFlags

	Whole wholeJob `cmd:"" default:"withargs" hidden:"" name:"whole-job"`
	Graph struct {
		Map    graphMap    `cmd:"" help:"Convert edges to partial state rows."`
		Reduce graphReduce `cmd:"" help:"Merge each node's edges into one state row."`
	} `cmd:"" help:"Streaming stages that convert edges to state rows: map, reduce."`
	Round struct {
		Map     roundMap     `cmd:"" help:"Divide each node's rank among its targets, summing in memory."`
		Combine roundCombine `cmd:"" help:"Sum the contributions to each node."`
		Reduce  roundReduce  `cmd:"" help:"Compute each node's new rank."`
	} `cmd:"" help:"Streaming stages of one round: map, combine, reduce."`
}

// Help returns the text above the flags.
func (*Tool) Help() string {
	return `Prints 'node rank' for a graph, highest first, ties by node. The ranks sum to 1.

A line is 'from to', split at TABs or, if it has none, at blanks. Ids are any bytes; lines that start with '# ' are
comments. Matrix Market and KONECT files are recognized by their first line.
A duplicate edge counts each time. The rank of a node with no out-edges is distributed like a teleport.
Edges may exceed --mem. Nodes may not: each takes about 45 bytes, or 100 with a text id.

Examples:

  mr-pagerank --top 3 --degrees links.tsv
  mr-pagerank --adjacency --iterations 15 links-adjacent.txt
  mr-pagerank -H --weighted -f payer,payee,amount --personalize seeds.txt payments.csv

pipelines/pagerank.sh runs the stages, one MapReduce job per round. There each node's edges must fit in --mem/32.`
}

// graphFlags describe a graph's files.
type graphFlags struct {
	Files      []string `arg:"" optional:"" sep:"none" name:"file" help:"Edge lists (default: stdin)."`
	Adjacency  bool     `xor:"format" group:"Graph" help:"A line is a node and all its targets."`
	Weighted   bool     `xor:"format" group:"Graph" help:"The third field is a weight: a node's rank is divided in proportion."`
	Unweighted bool     `xor:"format" group:"Graph" help:"Ignore the fields after the second."`
	Fields     string   `short:"f" placeholder:"FROM,TO[,WEIGHT]" group:"Graph" help:"Use these fields, and ignore the others."`
	Undirected bool     `group:"Graph" help:"Add every edge in both directions."`
	Nodes      string   `placeholder:"FILE" group:"Graph" help:"All the nodes, one per line; an edge with any other id is an error."`
	idFlags
	cli.ReadFlags
	cli.TableFlags
	cli.NumberFlags
	cli.MissingFlags
	NoHeader bool `group:"Input" help:"Read a first row that looks like a header or another format, such as 'from to' or '1, 2', as an edge."`
}

// idFlags apply to the graph and to its node lists.
type idFlags struct {
	ExactIDs bool                  `name:"exact-ids" group:"Graph" help:"Between TABs, and in CSV and JSON Lines, blanks around an id are part of it, and a quoted id differs from the unquoted one."`
	Comments graphfile.CommentRule `enum:",all,spaced,none" default:"" placeholder:"all|spaced|none" group:"Graph" help:"Which lines that start with # are comments: all, those with a blank after the #, or none. By default, a line that could be a comment or a row is an error."`
}

type simpleFlag struct {
	Simple bool `group:"Graph" help:"Count a duplicate edge once."`
}

type personalizeFlag struct {
	Personalize string `placeholder:"FILE" group:"Ranking" help:"Teleport only to the nodes in FILE, whose lines are 'node' or 'node weight'."`
}

type dampingFlag struct {
	Damping float64 `default:"0.85" placeholder:"D" group:"Ranking" help:"The probability of following an edge rather than teleporting (default: 0.85)."`
}

func (d dampingFlag) checkDamping() error {
	if !(d.Damping >= 0 && d.Damping <= 1) {
		return cli.NewUsageError(errors.New("--damping is a probability, from 0 to 1"))
	}
	return nil
}

func (g *graphFlags) openGraph(env *cli.Env) (*graphfile.Reader, error) {
	if g.Adjacency && g.Fields != "" {
		return nil, cli.NewUsageError(errors.New("--adjacency uses every field; omit --fields"))
	}
	options, err := env.NewInputOptions(g.Files, g.ReadFlags, g.TableFlags)
	if err != nil {
		return nil, err
	}
	options.AllowsWideRows = g.Adjacency
	options.Missing = g.GetMissingValues()
	in, err := input.Open(options)
	if err != nil {
		return nil, err
	}
	reader, err := graphfile.NewReader(in, graphfile.Options{
		Adjacency: g.Adjacency, Weighted: g.Weighted, Unweighted: g.Unweighted, Undirected: g.Undirected,
		Fields: g.Fields, ExactIDs: g.ExactIDs, Comments: g.Comments,
		HasHeader: g.Header, NoHeader: g.NoHeader,
		HasSeparator: g.Sep != "" || cmp.Or(g.GetFormat(), format.TSV) != format.TSV,
	})
	if err != nil || !g.Weighted {
		return reader, cli.NewUsageError(err)
	}
	return reader, g.Apply(in, reader.Header, reader.IsWeightField)
}

// newNodeTable returns a table with the ids of --nodes, if that is given.
func (g *graphFlags) newNodeTable(env *cli.Env, reader *graphfile.Reader, inputBytes int) (*pagerank.NodeTable, error) {
	nodes, err := pagerank.NewNodeTable(env.WorkBudget(), inputBytes)
	if err != nil || g.Nodes == "" {
		return nodes, err
	}
	table := cli.TableFlags{From: g.From, Sep: g.Sep, CSV: g.CSV, Header: g.Header, Escape: g.Escape}
	if table.From == format.JSONL {
		table.From = "" // a list is usually plain text, so its suffix decides
	}
	list, err := env.NewInputOptions([]string{g.Nodes}, g.ReadFlags, table)
	if err != nil {
		return nil, err
	}
	return nodes, explainMemoryError(reader.ReadNodeList(list, nodes, env.WorkBudget().Bytes), env, nodes)
}

func warnAboutMissingWeights(env *cli.Env, reader *graphfile.Reader) {
	edgeCount := reader.CountMissingWeights()
	if edgeCount > 0 {
		env.Warn(fmt.Sprintf("edges with a missing weight carry no rank; the input has %d", edgeCount))
	}
}

func explainMemoryError(err error, env *cli.Env, nodes *pagerank.NodeTable) error {
	if !errors.Is(err, pagerank.ErrNodesExceedMemory) {
		return err
	}
	return fmt.Errorf("the graph has at least %s nodes, and they do not fit in --mem %s; "+
		"increase it, or use pipelines/pagerank.sh, which needs no node table",
		humanize.Comma(int64(nodes.Len())), humanize.IBytes(uint64(env.Budget.Bytes)))
}

func (f idFlags) newPersonalizeFile(env *cli.Env, path string, read cli.ReadFlags) (graphfile.PersonalizeFile, error) {
	options, err := env.NewInputOptions([]string{path}, read, cli.TableFlags{})
	return graphfile.PersonalizeFile{Input: options, ExactIDs: f.ExactIDs, Comments: f.Comments}, err
}
