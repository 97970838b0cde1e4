// Command mr-partition is described in docs/mr-partition.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/partition"
)

func main() { cli.Main("mr-partition", new(partition.Tool)) }
