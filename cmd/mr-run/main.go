// Command mr-run is described in docs/mr-run.md.
package main

import "mrkit/pkg/tool/run"

func main() { run.Main() }
