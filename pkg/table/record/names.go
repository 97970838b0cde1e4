package record

// UnquoteName returns the column name in a reference, without the quotes that QuoteName adds.
func UnquoteName(reference string) string {
	name, _ := unquoteName(reference)
	return name
}
