package reader

import (
	"fmt"
	"slices"
	"strings"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/record"
)

// PrintOptions says which fields to print, and how.
type PrintOptions struct {
	Fields         []string // lists of field references, which may be paths into structs; nil is all columns
	PrintsJSON     bool     // every cell is a JSON value, which keeps a null distinct from an empty string
	BinaryEncoding BinaryEncoding
}

// Selection is the fields of a Dataset to print.
type Selection struct {
	dataset *Dataset
	opts    PrintOptions
	keys    []columnKey
}

// layout is a Selection in one file.
type layout struct {
	fields  []field
	columns []*leafColumn // the leaves of the fields, in order
}

// field is one cell of each printed row.
type field struct {
	node        *node  // nil if the file has no such column
	firstColumn int    // of node's leaves, in the layout
	constant    []byte // if node is nil: the value of a partition directory, or empty
}

// leafColumn is a leaf of a field.
type leafColumn struct {
	fieldName string
	leaf      *node
	isNested  bool // the field is a struct, list or map
	printer   valuePrinter
}

func (c *leafColumn) wrapError(err error) error { return fmt.Errorf("column %q: %w", c.fieldName, err) }

// Select resolves opts.Fields.
func (d *Dataset) Select(opts PrintOptions) (*Selection, error) {
	s := &Selection{dataset: d, opts: opts}
	if opts.Fields == nil {
		s.keys = d.columns
		return s, nil
	}
	names := make([]string, len(d.columns))
	for i, key := range d.columns {
		names[i] = key.name
	}
	header := record.NewOpenHeader(slices.Clone(names))
	for _, list := range opts.Fields {
		ranges, err := header.FieldRanges(list)
		if err != nil {
			return nil, err
		}
		for _, fieldRange := range ranges {
			if fieldRange.First < len(names) {
				s.keys = append(s.keys, d.columns[fieldRange.First:min(fieldRange.Last+1, len(names))]...)
				continue
			}
			key, err := d.resolvePath(header.Names()[fieldRange.First], names)
			if err != nil {
				return nil, err
			}
			s.keys = append(s.keys, key)
		}
	}
	return s, nil
}

// resolvePath resolves a name that no column has exactly: a path, or a column's name in another case.
func (d *Dataset) resolvePath(path string, columnNames []string) (columnKey, error) {
	key := columnKey{name: path}
	if d.findNodes(key) != nil {
		return key, nil
	}
	index, err := record.NewHeader(columnNames).ResolveField(record.QuoteName(path))
	if err != nil {
		return key, d.newUnknownPathError(path, columnNames)
	}
	return d.columns[index], nil
}

// newUnknownPathError describes the longest prefix of path that exists.
func (d *Dataset) newUnknownPathError(path string, columnNames []string) error {
	for end := strings.LastIndexByte(path, '.'); end >= 0; end = strings.LastIndexByte(path[:end], '.') {
		parents := d.findNodes(columnKey{name: path[:end]})
		if parents == nil {
			continue
		}
		hint := "check the name"
		if parents[0].kind == listNode || parents[0].kind == mapNode {
			hint = "a path cannot enter a list or map, so print --to jsonl and select it with mr-select --from jsonl"
		}
		return fmt.Errorf("there is no field %q, and %q has the type %s; %s",
			path, path[:end], record.Quote([]byte(parents[0].formatType())), hint)
	}
	return fmt.Errorf("there is no column %q among %s; list the columns with mr-parquet schema",
		path, record.Quote([]byte(strings.Join(columnNames, ", "))))
}

// GetColumns returns the names and types of the printed fields.
func (s *Selection) GetColumns() []encode.Column {
	isNotNumber := func(n *node) bool { return n.kind != leafNode || n.valueType.class != numberClass }
	columns := make([]encode.Column, len(s.keys))
	for i, key := range s.keys {
		columns[i].Name = cell.Escape(key.name)
		nodes := s.dataset.findNodes(key)
		if s.opts.PrintsJSON {
			columns[i].Type = encode.JSON
		} else if nodes != nil && !slices.ContainsFunc(nodes, isNotNumber) {
			columns[i].Type = encode.Number
		}
	}
	return columns
}

func (s *Selection) newLayout(file *inputFile) (*layout, error) {
	l := new(layout)
	for _, key := range s.keys {
		f := field{node: file.schema.findNode(key), firstColumn: len(l.columns)}
		var err error
		if f.node == nil {
			f.constant, err = s.printPartition(file, key.name)
		} else {
			err = s.appendLeaves(l, file.schema, f.node, key.name)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", key.name, err)
		}
		l.fields = append(l.fields, f)
	}
	return l, nil
}

func (s *Selection) appendLeaves(l *layout, schema *fileSchema, n *node, fieldName string) error {
	if unsupported := n.findUnsupported(); unsupported != nil {
		return fmt.Errorf("the type %s is not supported; select the other columns with -f", unsupported.formatType())
	}
	isNested := n.kind != leafNode
	for _, leaf := range schema.leaves[n.firstLeaf:n.endLeaf] {
		printer := newValuePrinter(leaf.valueType, s.opts.PrintsJSON || isNested, s.opts.BinaryEncoding)
		l.columns = append(l.columns, &leafColumn{fieldName, leaf, isNested, printer})
	}
	return nil
}

// printPartition returns the cell for the file's partition directory of that key, or an empty cell.
func (s *Selection) printPartition(file *inputFile, key string) ([]byte, error) {
	index := slices.IndexFunc(file.partitions, func(p partition) bool { return p.key == key })
	if index < 0 || file.partitions[index].isNull {
		return nil, nil
	}
	printer := newValuePrinter(valueType{class: stringClass}, s.opts.PrintsJSON, Raw)
	return printer.appendValue(nil, []byte(file.partitions[index].value))
}
