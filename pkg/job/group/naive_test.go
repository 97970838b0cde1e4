package group

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

func parseRat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func formatExact(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

// compareNaively orders two numbers, two RFC 3339 times or two other texts.
func compareNaively(a, b string) int {
	if x, y := parseRat(a), parseRat(b); x != nil && y != nil {
		return x.Cmp(y)
	}
	x, xErr := time.Parse(time.RFC3339, a)
	y, yErr := time.Parse(time.RFC3339, b)
	if xErr == nil && yErr == nil {
		return x.Compare(y)
	}
	return strings.Compare(a, b)
}

// naiveModel is the oracle: the aggregates as the manual specifies them.
type naiveModel struct{ Options }

func (m naiveModel) isMissing(text string, isNumeric bool) bool {
	normalized := strings.ToLower(strings.Trim(text, " "))
	isNumberMarker := slices.Contains([]string{"", "na", "n/a", "nan", "null"}, normalized)
	return text == "" || text == `\N` || slices.Contains(m.Missing.Markers, text) || isNumeric && isNumberMarker
}

func (m naiveModel) isNumericField(field int) bool {
	return slices.ContainsFunc(m.Aggregates, func(a Aggregate) bool {
		return a.Field == field && slices.Contains([]Kind{Sum, Min, Max, Mean, Stddev, Median, Quantile}, a.Kind) ||
			a.OrderField == field && (a.Kind == Argmin || a.Kind == Argmax)
	})
}

// listValues returns the values of an aggregate that are not missing, in the order of its BY.
func (m naiveModel) listValues(aggregate Aggregate, rows [][]string) (values []string) {
	var orderedRows [][]string
	var unorderedValues []string
	for _, row := range rows {
		value := row[aggregate.Field]
		switch {
		case m.isMissing(value, m.isNumericField(aggregate.Field)):
		case aggregate.OrderField == NoField:
			values = append(values, value)
		case !m.isMissing(row[aggregate.OrderField], true):
			orderedRows = append(orderedRows, row)
		case aggregate.Kind == Collect:
			unorderedValues = append(unorderedValues, value)
		}
	}
	slices.SortFunc(orderedRows, func(x, y []string) int {
		order := compareNaively(x[aggregate.OrderField], y[aggregate.OrderField])
		if aggregate.Kind == Last || aggregate.Kind == Argmax {
			order = -order
		}
		return cmp.Or(order, strings.Compare(x[aggregate.Field], y[aggregate.Field]))
	})
	for _, row := range orderedRows {
		values = append(values, row[aggregate.Field])
	}
	slices.Sort(unorderedValues)
	return append(values, unorderedValues...)
}

func (m naiveModel) aggregateRows(aggregate Aggregate, rows [][]string) string {
	if aggregate.Field == NoField {
		return strconv.Itoa(len(rows))
	}
	values := m.listValues(aggregate, rows)
	switch {
	case aggregate.Kind == Count:
		return strconv.Itoa(len(values))
	case aggregate.Kind == Distinct:
		slices.Sort(values)
		return strconv.Itoa(len(slices.Compact(values)))
	case aggregate.Kind == Collect || len(values) == 0:
		return strings.Join(values, ",")
	case aggregate.Kind == Last && aggregate.OrderField == NoField:
		return values[len(values)-1]
	case aggregate.selectsRow():
		return values[0]
	case aggregate.Kind == Min && parseRat(values[0]) == nil:
		return slices.MinFunc(values, compareNaively)
	case aggregate.Kind == Max && parseRat(values[0]) == nil:
		return slices.MaxFunc(values, compareNaively)
	}
	return aggregateNumbersNaively(aggregate, values)
}

func aggregateNumbersNaively(aggregate Aggregate, values []string) string {
	var numbers []*big.Rat
	sum := new(big.Rat)
	for _, text := range values {
		numbers = append(numbers, parseRat(text))
		sum.Add(sum, parseRat(text))
	}
	slices.SortFunc(numbers, (*big.Rat).Cmp)
	count := int64(len(numbers))
	mean := new(big.Rat).Quo(sum, big.NewRat(count, 1))
	switch aggregate.Kind {
	case Sum:
		return formatExact(sum)
	case Min:
		return formatExact(numbers[0])
	case Max:
		return formatExact(numbers[count-1])
	case Mean:
		f, _ := mean.Float64()
		return strconv.FormatFloat(f, 'f', -1, 64)
	case Stddev:
		if count == 1 {
			return ""
		}
		squares := new(big.Rat)
		for _, x := range numbers {
			deviation := new(big.Rat).Sub(x, mean)
			squares.Add(squares, deviation.Mul(deviation, deviation))
		}
		f, _ := squares.Quo(squares, big.NewRat(count-1, 1)).Float64()
		return strconv.FormatFloat(math.Sqrt(f), 'f', -1, 64)
	}
	rank := new(big.Rat).Mul(parseRat(cmp.Or(aggregate.Probability, "0.5")), big.NewRat(count-1, 1))
	i := new(big.Int).Div(rank.Num(), rank.Denom()).Int64()
	difference := new(big.Rat).Sub(numbers[min(i+1, count-1)], numbers[i])
	return formatExact(difference.Add(numbers[i], difference.Mul(difference, rank.Sub(rank, big.NewRat(i, 1)))))
}

func getKeyFields(row []string, keys []int) (fields []string) {
	for _, f := range keys {
		fields = append(fields, row[f])
	}
	return fields
}

func getKey(row []string, keys []int) string { return strings.Join(getKeyFields(row, keys), "\t") }

func groupNaively(rows [][]string, options Options) string {
	groups := map[string][][]string{}
	if len(options.Keys) == 0 {
		groups[""] = nil
	}
	for _, row := range rows {
		key := getKey(row, options.Keys)
		groups[key] = append(groups[key], row)
	}
	var results [][]string
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		fields := strings.Split(key, "\t")[:len(options.Keys)]
		for _, aggregate := range options.Aggregates {
			fields = append(fields, naiveModel{options}.aggregateRows(aggregate, groups[key]))
		}
		results = append(results, fields)
	}
	if options.TopCount > 0 {
		results = selectTopNaively(results, len(options.Keys), options.TopCount)
	}
	return formatTSV(results)
}

func selectTopNaively(results [][]string, field, count int) [][]string {
	slices.SortStableFunc(results, func(a, b []string) int {
		if a[field] == "" || b[field] == "" {
			return min(1, len(b[field])) - min(1, len(a[field]))
		}
		return compareNaively(b[field], a[field])
	})
	return results[:min(count, len(results))]
}
