// Command mr-join is described in docs/mr-join.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/join"
)

func main() { cli.Main("mr-join", new(join.Tool)) }
