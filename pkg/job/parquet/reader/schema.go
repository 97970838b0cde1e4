package reader

// The footer lists the schema's elements in depth-first order. Only the leaves have pages, whose entries each have a
// definition level (how many optional or repeated ancestors are present) and a repetition level (which repeated
// ancestor starts a new element; 0 starts a row). parseSchema turns the list into a tree of structs, lists and maps,
// without the wrapper groups of the format's several list layouts.

import (
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxSchemaDepth keeps the levels within a byte.
const maxSchemaDepth = 200

type nodeKind uint8

const (
	leafNode nodeKind = iota
	structNode
	listNode // its one child is the element
	mapNode  // its children are the key and, optionally, the value
)

// node is a value in the schema.
type node struct {
	name     string
	jsonKey  []byte // the quoted name and a colon
	kind     nodeKind
	children []*node
	// firstLeaf and endLeaf are the range of its leaves among the file's, which is the order of the column chunks.
	firstLeaf, endLeaf int
	presentLevel       uint8 // the definition level from which the value is not null
	// repetitionLevel is that of a further element of a list or map. Other nodes inherit it.
	repetitionLevel uint8
	valueType       valueType // of a leaf
	isVariant       bool
	isBareRepeated  bool // a list that stands for a repeated element, and has no annotated group yet
}

// fileSchema is the schema of one file.
type fileSchema struct {
	root      *node
	leaves    []*node
	keys      []columnKey // of the children of root
	columns   map[columnKey]*node
	signature string // equal in schemas that are equal
}

type schemaParser struct {
	remaining []format.SchemaElement
	leaves    []*node
}

func parseSchema(elements []format.SchemaElement) (*fileSchema, error) {
	if len(elements) == 0 {
		return nil, newCorruptionError("its schema has no root")
	}
	parser := &schemaParser{remaining: elements[1:]}
	root := &node{kind: structNode}
	if err := parser.parseChildren(root, int(elements[0].NumChildren.V), 0); err != nil {
		return nil, err
	}
	if len(parser.remaining) > 0 {
		return nil, newCorruptionError("%d schema elements have no parent", len(parser.remaining))
	}
	signature, err := thrift.Marshal(new(thrift.CompactProtocol), &schemaFooter{elements})
	if err != nil {
		return nil, newCorruptionError("its schema is invalid (%s)", err.Error())
	}
	schema := &fileSchema{root: root, leaves: parser.leaves, signature: string(signature)}
	schema.columns = map[columnKey]*node{}
	nameCounts := map[string]int{}
	for _, child := range root.children {
		key := columnKey{child.name, nameCounts[child.name]}
		nameCounts[child.name]++
		schema.keys = append(schema.keys, key)
		schema.columns[key] = child
	}
	return schema, nil
}

// findNode returns the column for key, or else the member of a struct at that path, or nil.
func (s *fileSchema) findNode(key columnKey) *node {
	if s.columns[key] == nil && key.occurrence == 0 && strings.Contains(key.name, ".") {
		return s.root.findPath(key.name)
	}
	return s.columns[key]
}

func (p *schemaParser) parseChildren(parent *node, childCount, depth int) error {
	if childCount > len(p.remaining) || depth > maxSchemaDepth {
		return newCorruptionError("its schema is incomplete, or nested over %d levels deep", maxSchemaDepth)
	}
	for range childCount {
		if len(p.remaining) == 0 {
			return newCorruptionError("its schema is incomplete")
		}
		child, err := p.parseNode(parent, depth+1)
		if err != nil {
			return err
		}
		child.jsonKey = append(appendJSONString(nil, child.name), ':')
		parent.children = append(parent.children, child)
	}
	return nil
}

// parseNode consumes the next element and its descendants. A repeated element becomes a list of required values.
func (p *schemaParser) parseNode(parent *node, depth int) (*node, error) {
	element := &p.remaining[0]
	p.remaining = p.remaining[1:]
	n := &node{
		name: strings.Clone(element.Name), firstLeaf: len(p.leaves), // a clone does not retain the footer
		presentLevel: parent.presentLevel, repetitionLevel: parent.repetitionLevel,
	}
	repetition := element.RepetitionType.V
	if repetition != format.Required {
		n.presentLevel++
	}
	if repetition == format.Repeated {
		n.repetitionLevel++
	}
	repetitionLevel := n.repetitionLevel // which applyAnnotation may raise
	if element.Type.Valid && element.NumChildren.V == 0 {
		n.valueType = newValueType(element)
		p.leaves = append(p.leaves, n)
	} else {
		n.kind = structNode
		if err := p.parseChildren(n, int(element.NumChildren.V), depth); err != nil {
			return nil, err
		}
		n.applyAnnotation(element)
	}
	n.endLeaf = len(p.leaves)
	if repetition != format.Repeated {
		return n, nil
	}
	return &node{
		name: n.name, kind: listNode, children: []*node{n}, firstLeaf: n.firstLeaf, endLeaf: n.endLeaf,
		presentLevel: parent.presentLevel, repetitionLevel: repetitionLevel, isBareRepeated: true,
	}, nil
}

// applyAnnotation turns a group with one repeated child into a list or a map, if element says that it is one.
func (n *node) applyAnnotation(element *format.SchemaElement) {
	_, n.isVariant = element.LogicalType.Value.(*format.VariantType)
	if len(n.children) != 1 || !n.children[0].isBareRepeated {
		return
	}
	_, isList := element.LogicalType.Value.(*format.ListType)
	_, isMap := element.LogicalType.Value.(*format.MapType)
	if converted, ok := element.ConvertedType.Get(); ok {
		isList = isList || converted == deprecated.List
		isMap = isMap || converted == deprecated.Map || converted == deprecated.MapKeyValue
	}
	bareList := n.children[0]
	repeated := bareList.children[0]
	switch {
	case isMap && repeated.kind == structNode && (len(repeated.children) == 1 || len(repeated.children) == 2):
		n.kind, n.children = mapNode, repeated.children
	case isList && n.isElementWrapper(repeated):
		n.kind, n.children = listNode, repeated.children
	case isList:
		n.kind, n.children = listNode, []*node{repeated}
	default:
		return
	}
	n.repetitionLevel = bareList.repetitionLevel
}

// isElementWrapper reports whether the repeated group of list n is the middle of the standard three levels.
// In the legacy two-level layouts it is the element itself.
func (n *node) isElementWrapper(repeated *node) bool {
	return repeated.kind == structNode && len(repeated.children) == 1 && !repeated.children[0].isBareRepeated &&
		repeated.name != "array" && repeated.name != n.name+"_tuple"
}

// findPath returns the descendant of struct n at a path of names joined by dots, or nil. Names may contain dots.
func (n *node) findPath(path string) *node {
	if n.kind != structNode || n.isVariant {
		return nil
	}
	for _, child := range n.children {
		if child.name == path {
			return child
		}
	}
	for _, child := range n.children {
		rest, hasPrefix := strings.CutPrefix(path, child.name+".")
		if !hasPrefix {
			continue
		}
		if descendant := child.findPath(rest); descendant != nil {
			return descendant
		}
	}
	return nil
}

// findUnsupported returns n or a descendant whose values cannot be printed, or nil.
func (n *node) findUnsupported() *node {
	if n.isVariant || n.firstLeaf == n.endLeaf || n.kind == leafNode && n.valueType.class == unsupportedClass {
		return n
	}
	for _, child := range n.children {
		if unsupported := child.findUnsupported(); unsupported != nil {
			return unsupported
		}
	}
	return nil
}

// formatType returns the type's name, such as list<struct<id: int64, name: string>>.
func (n *node) formatType() string {
	switch {
	case n.isVariant:
		return "variant"
	case n.kind == leafNode:
		return n.valueType.name
	}
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		parts[i] = child.formatType()
		if n.kind == structNode {
			parts[i] = child.name + ": " + parts[i]
		}
	}
	prefixes := [...]string{structNode: "struct<", listNode: "list<", mapNode: "map<"}
	return prefixes[n.kind] + strings.Join(parts, ", ") + ">"
}
