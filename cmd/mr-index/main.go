// Command mr-index is described in docs/mr-index.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/index"
)

func main() { cli.Main("mr-index", new(index.Tool)) }
