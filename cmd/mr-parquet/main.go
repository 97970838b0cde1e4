// Command mr-parquet is described in docs/mr-parquet.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/parquet"
)

func main() { cli.Main("mr-parquet", new(parquet.Tool)) }
