package sort

import (
	"fmt"

	"github.com/alecthomas/kong"

	"mrkit/pkg/table/sortkey"
)

// OrderFlags holds the ordering of the keys that have no flags of their own.
type OrderFlags struct {
	Numeric    bool   `short:"n" name:"numeric-sort" group:"Order" help:"Compare numbers, exponents included; an empty key is 0, and NA comes last."`
	General    bool   `short:"g" name:"general-numeric-sort" group:"Order" help:"As -n, but an empty key comes first."`
	Human      bool   `short:"h" name:"human-numeric-sort" group:"Order" help:"Compare sizes such as 512, 1.5K and 2G."`
	Month      bool   `short:"M" name:"month-sort" group:"Order" help:"Compare English month names; other text comes first."`
	ByVersion  bool   `short:"V" name:"version-sort" group:"Order" help:"Compare the digits within text as numbers."`
	Random     bool   `short:"R" name:"random-sort" group:"Order" help:"Shuffle, but keep equal keys together."`
	Sort       string `enum:",numeric,general-numeric,human-numeric,month,version,random" default:"" placeholder:"ORDER" group:"Order" help:"numeric, general-numeric, human-numeric, month, version or random: the same as -n, -g, -h, -M, -V or -R."`
	Seed       *int   `placeholder:"N" group:"Order" help:"Make the order of -R repeatable."`
	Reverse    bool   `short:"r" group:"Order" help:"Reverse the order."`
	Fold       bool   `short:"f" name:"ignore-case" group:"Order" help:"Compare ASCII letters case-insensitively."`
	Dictionary bool   `short:"d" name:"dictionary-order" group:"Order" help:"Compare only blanks, and ASCII letters and digits."`
	Printable  bool   `short:"i" name:"ignore-nonprinting" group:"Order" help:"Compare only printable ASCII characters."`
	Blanks     bool   `short:"b" name:"ignore-leading-blanks" group:"Order" help:"Skip blanks at the start of a key."`
}

func (f *OrderFlags) getOrder() sortkey.Order {
	return sortkey.Order{
		Numeric:    f.Numeric || f.Sort == "numeric",
		General:    f.General || f.Sort == "general-numeric",
		Human:      f.Human || f.Sort == "human-numeric",
		Month:      f.Month || f.Sort == "month",
		Version:    f.ByVersion || f.Sort == "version",
		Random:     f.Random || f.Sort == "random",
		Dictionary: f.Dictionary, Printable: f.Printable,
		Fold: f.Fold, Reverse: f.Reverse,
		StartBlanks: f.Blanks, EndBlanks: f.Blanks,
	}
}

// checkFlag is -c, or --check with an optional value.
type checkFlag struct{ printsDisorder, isQuiet bool }

// IsBool tells kong that the next argument is not the flag's value.
func (*checkFlag) IsBool() bool { return true }

// Decode implements kong.MapperValue.
func (c *checkFlag) Decode(context *kong.DecodeContext) error {
	mode := "diagnose-first"
	if context.Scan.Peek().Type == kong.FlagValueToken {
		mode = context.Scan.Pop().String()
	}
	switch mode {
	case "diagnose-first":
		c.printsDisorder = true
	case "quiet", "silent":
		c.isQuiet = true
	default:
		return fmt.Errorf("%q is not diagnose-first, quiet or silent", mode)
	}
	return nil
}
