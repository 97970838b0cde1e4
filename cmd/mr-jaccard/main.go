// Command mr-jaccard is described in docs/mr-jaccard.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/jaccard"
)

func main() { cli.Main("mr-jaccard", new(jaccard.Tool)) }
