package join

// The names and types of the output's columns.

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
)

// beginOutput sets rightPadding and declares the columns. RIGHT's width must be known. It returns the writer to use.
func (j *Joiner) beginOutput(out io.Writer) (io.Writer, error) {
	j.rightPadding = []byte(strings.Repeat("\t"+j.right.fill, len(j.listPrintedRightFields())))
	leftHeader := j.left.getHeader()
	switch {
	case j.options.DeclareColumns == nil:
		return out, nil
	case leftHeader != nil && j.options.Kind.printsRightFields():
		return out, j.declareColumns(j.left.Width)
	case leftHeader != nil:
		return out, j.declareColumns(leftHeader.BaseLen())
	case j.options.PrintsLeftLines:
		return out, j.declareColumns(0)
	case j.options.PrintsJSON && j.right.getHeader() != nil && j.options.Kind.printsRightFields():
		return &declaringWriter{joiner: j, out: out}, nil
	}
	return out, nil
}

// A declaringWriter declares the columns at its first Write, as only then is the width of LEFT known.
type declaringWriter struct {
	joiner     *Joiner
	out        io.Writer
	isDeclared bool
}

func (w *declaringWriter) Write(data []byte) (int, error) {
	if !w.isDeclared && len(data) > 0 {
		w.isDeclared = true
		if err := w.joiner.declareColumns(w.joiner.left.getPrintedWidth()); err != nil {
			return 0, err
		}
	}
	return w.out.Write(data)
}

// declareColumns prefixes a name of RIGHT with right_ until it differs from the other printed names.
func (j *Joiner) declareColumns(leftWidth int) error {
	var columns []encode.Column
	isDeclared, isRightName := map[string]bool{}, map[string]bool{}
	for field := range leftWidth {
		column := j.left.describeColumn(field)
		isDeclared[column.Name] = true
		columns = append(columns, column)
	}
	for _, field := range j.listPrintedRightFields() {
		column := j.right.describeColumn(field)
		isRightName[column.Name] = true
		columns = append(columns, column)
	}
	for i := leftWidth; i < len(columns); i++ {
		name := columns[i].Name
		for isDeclared[name] || name != columns[i].Name && isRightName[name] {
			name = "right_" + name
		}
		columns[i].Name = name
		isDeclared[name] = true
	}
	printsHeader := j.options.PrintHeader && j.left.getHeader() != nil && j.left.Reader.Options().Header
	return j.options.DeclareColumns(encode.Schema{
		Columns:       columns,
		PrintsHeader:  printsHeader && leftWidth > 0 && !j.options.PrintsJSON,
		HasWholeLines: j.options.PrintsLeftLines,
	})
}

func (j *Joiner) listPrintedRightFields() (fields []int) {
	if !j.options.Kind.printsRightFields() {
		return nil
	}
	for field := range j.right.getWidth() {
		if !slices.Contains(j.right.printedKeyFields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// describeColumn gives a field its name in the side's header, or else a name such as right_3.
func (s *side) describeColumn(field int) encode.Column {
	column := encode.Column{Name: s.name + "_" + strconv.Itoa(field+1)}
	if field < s.getHeader().Len() {
		column.Name = cell.Escape(s.getHeader().Names()[field])
	}
	if s.hasJSONCells {
		column.Type = encode.JSON
	}
	return column
}
