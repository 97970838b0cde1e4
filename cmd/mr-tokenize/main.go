// Command mr-tokenize is described in docs/mr-tokenize.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/tokenize"
)

func main() { cli.Main("mr-tokenize", new(tokenize.Tool)) }
