// Command manuals generates man pages and shell completions from the tools' kong models, in a share directory.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"mrkit/pkg/cli"
	"mrkit/pkg/tool/groupsum"
	"mrkit/pkg/tool/index"
	"mrkit/pkg/tool/jaccard"
	"mrkit/pkg/tool/join"
	"mrkit/pkg/tool/knn"
	"mrkit/pkg/tool/pagerank"
	"mrkit/pkg/tool/parquet"
	"mrkit/pkg/tool/partition"
	"mrkit/pkg/tool/pmi"
	"mrkit/pkg/tool/run"
	"mrkit/pkg/tool/selection"
	"mrkit/pkg/tool/sort"
	"mrkit/pkg/tool/tfidf"
	"mrkit/pkg/tool/tokenize"
)

var tools = map[string]cli.Tool{
	"mr-groupsum":  new(groupsum.Tool),
	"mr-index":     new(index.Tool),
	"mr-jaccard":   new(jaccard.Tool),
	"mr-join":      new(join.Tool),
	"mr-knn":       new(knn.Tool),
	"mr-pagerank":  new(pagerank.Tool),
	"mr-parquet":   new(parquet.Tool),
	"mr-partition": new(partition.Tool),
	"mr-pmi":       new(pmi.Tool),
	"mr-run":       new(run.Tool),
	"mr-select":    new(selection.Tool),
	"mr-sort":      new(sort.Tool),
	"mr-tfidf":     new(tfidf.Tool),
	"mr-tokenize":  new(tokenize.Tool),
}

func main() {
	if len(os.Args) != 2 {
		cli.Exit("manuals", cli.NewUsageError(fmt.Errorf("usage: %s SHARE-DIRECTORY", os.Args[0])))
	}
	cli.Exit("manuals", writeManuals(os.Args[1]))
}

func writeManuals(shareDir string) error {
	for name, tool := range tools {
		root := cli.NewParser(name, tool).Model.Node
		for path, content := range map[string]string{
			"man/man1/" + name + ".1":                     generateManPage(root, tool.Help()),
			"bash-completion/completions/" + name:         generateBashCompletion(root),
			"zsh/site-functions/_" + name:                 generateZshCompletion(root),
			"fish/vendor_completions.d/" + name + ".fish": generateFishCompletion(root),
		} {
			path = filepath.Join(shareDir, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// getVisibleFlags returns a command's flags. They include those of its hidden default subcommand.
func getVisibleFlags(node *kong.Node) []*kong.Flag {
	flags := node.Flags
	if node.DefaultCmd != nil && node.DefaultCmd.Hidden {
		flags = slices.Concat(node.DefaultCmd.Flags, flags)
	}
	return slices.DeleteFunc(slices.Clone(flags), func(f *kong.Flag) bool { return f.Hidden })
}

// listSubcommands returns a node's subcommands, at any depth.
func listSubcommands(node *kong.Node) (subcommands []*kong.Node) {
	for _, child := range node.Children {
		if !child.Hidden {
			subcommands = append(subcommands, child)
			subcommands = append(subcommands, listSubcommands(child)...)
		}
	}
	return subcommands
}

func takesValue(f *kong.Flag) bool { return !f.IsBool() && !f.IsCounter() }

// getFlagNames returns the flag's short name, if it has one, and its long name.
func getFlagNames(f *kong.Flag) []string {
	if f.Short != 0 {
		return []string{"-" + string(f.Short), "--" + f.Name}
	}
	return []string{"--" + f.Name}
}
