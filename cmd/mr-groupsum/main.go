// Command mr-groupsum is described in docs/mr-groupsum.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/groupsum"
)

func main() { cli.Main("mr-groupsum", new(groupsum.Tool)) }
