// Command mr-pmi is described in docs/mr-pmi.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/pmi"
)

func main() { cli.Main("mr-pmi", new(pmi.Tool)) }
