// Command mr-knn finds the nearest training rows of each query.
package main

import (
	"mrkit/pkg/cli"
	"mrkit/pkg/tool/knn"
)

func main() { cli.Main("mr-knn", new(knn.Tool)) }
