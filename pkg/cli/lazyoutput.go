package cli

import "mrkit/pkg/table/encode"

// LazyOutput declares its columns before the first row, for a tool that prints only after reading its input.
// A column's type can then depend on the input, and invalid input produces no header.
type LazyOutput struct {
	output    *Output
	getSchema func() encode.Schema // nil once it has been called
}

// DeclareLazily returns a writer that calls getSchema at its first Write, or else at Finish.
func (o *Output) DeclareLazily(getSchema func() encode.Schema) *LazyOutput {
	return &LazyOutput{output: o, getSchema: getSchema}
}

// Write implements io.Writer.
func (o *LazyOutput) Write(data []byte) (int, error) {
	if err := o.Finish(); err != nil {
		return 0, err
	}
	return o.output.Write(data)
}

// Finish declares the columns if no row has been written, so that an empty result has its header.
func (o *LazyOutput) Finish() error {
	if o.getSchema == nil {
		return nil
	}
	schema := o.getSchema()
	o.getSchema = nil
	return o.output.DeclareColumns(schema)
}
