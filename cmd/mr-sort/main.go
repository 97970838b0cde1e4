// Command mr-sort is described in docs/mr-sort.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/sort"
)

func main() { cli.Main("mr-sort", new(sort.Tool)) }
