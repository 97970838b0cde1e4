// Command mr-pagerank ranks the nodes of a graph.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/pagerank"
)

func main() { cli.Main("mr-pagerank", new(pagerank.Tool)) }
