package streaming

import (
	"maps"
	"slices"
	"strings"
)

// listKnownProperties returns the names of the properties that commonly change a job.
func listKnownProperties() []string {
	names := []string{
		"fs.local.block.size",
		"mapreduce.fileoutputcommitter.marksuccessfuljobs",
		"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
		"num.key.fields.for.partition",
		"stream.map.input.ignoreKey",
		"stream.non.zero.exit.is.failure",
		"stream.num.map.output.key.fields",
		"stream.num.reduce.output.key.fields",
		"textinputformat.record.delimiter",
	}
	for _, protocol := range protocolProperties {
		names = append(names, protocol, protocol+".field.separator")
	}
	for deprecated, current := range currentNames {
		names = append(names, deprecated, current)
	}
	slices.Sort(names)
	return names
}

// warnOfMisspelledProperties finds the names that are one edit from a known name. Hadoop accepts any name, and other
// unknown ones may be a cluster's or the user's own.
func (b *jobBuilder) warnOfMisspelledProperties() {
	const minNameLength = 16 // short names are too often close by chance
	knownNames := listKnownProperties()
	for _, name := range slices.Sorted(maps.Keys(b.Properties)) {
		if len(name) < minNameLength || slices.Contains(knownNames, name) {
			continue
		}
		index := slices.IndexFunc(knownNames, func(knownName string) bool {
			return isWithinOneEdit(strings.ToLower(name), strings.ToLower(knownName))
		})
		if index >= 0 {
			b.addWarning("the property %s is ignored; it is spelled %s", name, knownNames[index])
		}
	}
}

// isWithinOneEdit allows one insertion, deletion, substitution or transposition of bytes.
func isWithinOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	isTransposition := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return len(a) <= 1 && len(b) <= 1 || isTransposition
}
