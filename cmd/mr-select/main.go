// Command mr-select is described in docs/mr-select.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/selection"
)

func main() { cli.Main("mr-select", new(selection.Tool)) }
