// Command mr-tfidf is described in docs/mr-tfidf.md.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/tfidf"
)

func main() { cli.Main("mr-tfidf", new(tfidf.Tool)) }
