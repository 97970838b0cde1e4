package reader

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/source"
)

// Dataset is Parquet files that form one table. Its columns are the union of theirs, by name and in order of first
// appearance, and then the keys of their partition directories.
type Dataset struct {
	opts    Options
	plan    memoryPlan
	files   []*inputFile
	schemas []*fileSchema // distinct, in the order of the files
	columns []columnKey
}

// columnKey identifies a top-level column, or a path, in any file.
type columnKey struct {
	name       string
	occurrence int // how many earlier columns of the file have the same name
}

// Open reads the schema of every file. Close the result when done.
func Open(opts Options) (*Dataset, error) {
	if len(opts.Files) == 0 {
		opts.Files = []string{"-"}
	}
	d := &Dataset{opts: opts, plan: newMemoryPlan(opts.Budget)}
	for _, name := range opts.Files {
		file := &inputFile{name: name, isStdin: name == "-", partitions: parsePartitions(name)}
		if file.isStdin {
			file.name = "stdin"
		}
		d.files = append(d.files, file)
	}
	var schemas sync.Map // by signature, so that thousands of files do not each keep a copy
	pool := parallel.Pool{Jobs: max(1, min(opts.Budget.Jobs, spill.DescriptorLimit()/4))}
	err := pool.ForEach(len(d.files), func() func(*parallel.Task) error {
		return func(task *parallel.Task) error {
			file := d.files[task.Sequence]
			schema, err := d.readSchema(file)
			if err != nil {
				return source.WrapError(file.name, err)
			}
			shared, _ := schemas.LoadOrStore(schema.signature, schema)
			file.schema = shared.(*fileSchema)
			opts.TotalBytes.Add(file.size)
			return nil
		}
	})
	if err != nil {
		d.Close()
		return nil, err
	}
	d.mergeColumns()
	return d, nil
}

// Close deletes the copies of pipes.
func (d *Dataset) Close() {
	for _, file := range d.files {
		if file.copy != nil {
			_ = file.copy.Close() // it has no name, so nothing is lost
		}
	}
}

func (d *Dataset) readSchema(file *inputFile) (*fileSchema, error) {
	handle, err := file.openHandle(d.opts.Budget)
	if err != nil {
		return nil, err
	}
	defer file.closeHandle(handle)
	var footer schemaFooter
	if _, err := readFooter(handle, &footer, d.plan.footerLimit); err != nil {
		return nil, err
	}
	return parseSchema(footer.Schema)
}

// mergeColumns sets d.schemas and d.columns.
func (d *Dataset) mergeColumns() {
	isKnownSchema, isKnownColumn := map[*fileSchema]bool{}, map[columnKey]bool{}
	addColumn := func(key columnKey) {
		if !isKnownColumn[key] {
			isKnownColumn[key] = true
			d.columns = append(d.columns, key)
		}
	}
	for _, file := range d.files {
		if isKnownSchema[file.schema] {
			continue
		}
		isKnownSchema[file.schema] = true
		d.schemas = append(d.schemas, file.schema)
		for _, key := range file.schema.keys {
			addColumn(key)
		}
	}
	for _, file := range d.files {
		for _, p := range file.partitions {
			addColumn(columnKey{name: p.key})
		}
	}
}

// findNodes returns the node for key in each schema that has one.
func (d *Dataset) findNodes(key columnKey) []*node {
	var nodes []*node
	for _, schema := range d.schemas {
		if n := schema.findNode(key); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// PrintSchema writes a line for each column: its name, and its types in the files, joined by " | ".
func (d *Dataset) PrintSchema(out io.Writer) error {
	for _, key := range d.columns {
		var typeNames []string
		for _, n := range d.findNodes(key) {
			if typeName := n.formatType(); !slices.Contains(typeNames, typeName) {
				typeNames = append(typeNames, typeName)
			}
		}
		if typeNames == nil {
			typeNames = []string{"partition"}
		}
		_, err := fmt.Fprintf(out, "%s\t%s\n", cell.Escape(key.name), cell.Escape(strings.Join(typeNames, " | ")))
		if err != nil {
			return err
		}
	}
	return nil
}
