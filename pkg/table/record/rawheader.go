package record

// ConvertToRawJSON makes every column of an open header hold JSON text. It appends a column with the plain text of
// each of textFields, and returns those columns.
func (h *Header) ConvertToRawJSON(textFields []int) (appended []int) {
	for i := range h.paths {
		h.paths[i].IsRaw = true
	}
	for _, field := range textFields {
		column := h.appendColumn(h.names[field], false)
		h.paths[column].IsNamed = h.paths[field].IsNamed
		appended = append(appended, column)
	}
	return appended
}

// ReplaceByRawColumn makes the JSON text of path the only base column of an open header. It appends a column with the
// plain text of each of textFields, and returns those columns.
func (h *Header) ReplaceByRawColumn(path string, textFields []int) (appended []int) {
	original := *h
	*h = Header{names: []string{path}, baseCount: 1, paths: []PathColumn{{IsRaw: true, IsNamed: true}}}
	for _, field := range textFields {
		column := h.appendColumn(original.names[field], false)
		h.paths[column].IsNamed = original.paths[field].IsNamed
		appended = append(appended, column)
	}
	return appended
}
