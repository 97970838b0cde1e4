// Package colname is the one table of column names that tools act on without a flag.
// A name matches exactly, except for case, surrounding blanks and, in an edge list, word separators.
//
// colname.go has the table, edges.go applies it to the header of an edge list, and errors.go and repeated.go
// have the errors for a header that is ambiguous or was read as data.
package colname

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Role is a set of meanings that a column's name can have.
type Role uint16

// The roles.
const (
	Source Role = 1 << iota // the node that an edge leaves
	Target                  // the node that an edge enters
	Node                    // a node, with no direction
	NodeID                  // the first column of a list of nodes
	Weight
	ID
	RowNumber // an id that is never a node
	Label
	Time
	Attribute  // any other property of an edge
	sourceHint // may contradict a default, but selects no column

	Endpoint = Source | Target
)

var namesByRole = map[Role][]string{
	Node:   strings.Fields("node vertex user friend neighbor neighbour neighbors neighbours"),
	NodeID: strings.Fields("id node nodeid node_id vertex"),
	Weight: {"weight"},
	// R and pandas write "" and "Unnamed: 0" above row numbers.
	ID | RowNumber: append(strings.Fields("index idx row rowid row_id row_number edge edgeid edge_id"),
		"", "unnamed: 0"),
	ID: strings.Fields(`id key number num no nr name uid uuid guid
		userid customerid passengerid patientid productid sampleid itemid`),
	Label: strings.Fields("label labels class classes target category species variety kind type tag tags outcome"),
	Time: strings.Fields(`time timestamp date datetime year start_date end_date start_time end_time
		from_date to_date valid_from valid_to`),
	sourceHint: {"referrer"},
	Attribute:  strings.Fields("count relation relationship distance length cost amount value duration capacity score"),
}

// An endpointPair has source and target names that belong together.
type endpointPair struct {
	sources, targets []string
	mayBeRange       bool // the names could equally be the bounds of a time period or a range
}

var endpointPairs = []endpointPair{
	{sources: []string{"from"}, targets: []string{"to"}, mayBeRange: true},
	{sources: []string{"start"}, targets: []string{"end"}, mayBeRange: true},
	{sources: []string{"source", "src", "origin"}, targets: []string{"target", "dst", "dest", "destination"}},
	{sources: []string{"node1"}, targets: []string{"node2"}},
	{sources: []string{"id1"}, targets: []string{"id2"}},
	{sources: []string{"citing"}, targets: []string{"cited"}},
	{sources: []string{"follower"}, targets: []string{"followee", "followed"}},
	{sources: []string{"sender"}, targets: []string{"recipient", "receiver"}},
	{sources: []string{"payer"}, targets: []string{"payee"}},
	{sources: []string{"caller"}, targets: []string{"callee"}},
}

// An endpoint's name may end in one of these, as in source_id and FromNodeId.
var endpointSuffixes = strings.Fields("id node nodeid vertex name url page paper user account address")

// separatorRemover makes node_1 and "Node 1" equal to node1.
var separatorRemover = strings.NewReplacer("_", "", "-", "", " ", "", ".", "", "#", "")

func normalizeName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// HasRole reports whether name has any of the roles.
func HasRole(name string, roles Role) bool {
	name = normalizeName(name)
	for role, names := range namesByRole {
		if role&roles != 0 && slices.Contains(names, name) {
			return true
		}
	}
	if roles&ID != 0 && (strings.HasSuffix(name, "_id") || strings.HasSuffix(name, " id")) {
		return true
	}
	return parseEndpointName(name).role&roles != 0
}

// findColumns returns the indexes of the names that have any of the roles.
func findColumns(names []string, roles Role) (indexes []int) {
	for i, name := range names {
		if HasRole(name, roles) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

type endpointName struct {
	role   Role // Source or Target; 0 for any other name
	pair   *endpointPair
	suffix string
}

func (e endpointName) mayBeRange() bool { return e.pair.mayBeRange && e.suffix == "" }

// isNodeID reports whether the name is that of the endpoint itself, unlike source_name or a range's bound.
func (e endpointName) isNodeID() bool {
	return !e.mayBeRange() && (e.suffix == "" || HasRole(e.suffix, NodeID))
}

func parseEndpointName(name string) endpointName {
	name = separatorRemover.Replace(normalizeName(name))
	for i := range endpointPairs {
		pair := &endpointPairs[i]
		for _, stem := range slices.Concat(pair.sources, pair.targets) {
			suffix, hasStem := strings.CutPrefix(name, stem)
			if !hasStem || name != stem && !slices.Contains(endpointSuffixes, suffix) {
				continue
			}
			if slices.Contains(pair.sources, stem) {
				return endpointName{Source, pair, suffix}
			}
			return endpointName{Target, pair, suffix}
		}
	}
	return endpointName{}
}

// HasEndpointSuffix reports whether name is that of an endpoint and no ordinary word, as FromNodeId is.
func HasEndpointSuffix(name string) bool { return parseEndpointName(name).suffix != "" }

// hasWordWithRole reports whether a word of name, such as target in target_gene, has any of the roles.
// A match may reject a default column, but never selects one.
func hasWordWithRole(name string, roles Role) bool {
	return HasRole(name, roles) || findColumns(getWordPattern().FindAllString(name, -1), roles) != nil
}

// getWordPattern splits both snake_case and camelCase.
var getWordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`) })
