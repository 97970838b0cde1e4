package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

// noField is the index of an id or label that the rows do not have.
const noField = -1

// A sample is the start of an input, from which its schema is resolved.
type sample struct {
	header     *record.Header
	fieldCount int
	firstRow   []string // truncated; see newSample
}

// getValue returns a field of the first row, or "" if it has none.
func (s sample) getValue(field int) string {
	if field < 0 || field >= len(s.firstRow) {
		return ""
	}
	return s.firstRow[field]
}

func (s sample) isNumber(field int) bool {
	_, ok := decimal.ParseFloat([]byte(s.getValue(field)))
	return ok
}

// resolveField resolves the value of flag, or returns defaultField if that is empty.
func (s sample) resolveField(flag, value string, defaultField int) (int, error) {
	if value == "" {
		return defaultField, nil
	}
	field, err := s.header.ResolveField(value)
	if err != nil {
		return 0, newUsageError("%s: %w", flag, err)
	}
	return field, nil
}

// resolveFields is resolveField for a list.
func (s sample) resolveFields(flag, value string, defaultFields []int) ([]int, error) {
	if value == "" {
		return defaultFields, nil
	}
	fields, err := s.header.ResolveFields(value)
	if err != nil {
		return nil, newUsageError("%s: %w", flag, err)
	}
	return fields, nil
}

// checkUniqueName rejects a header with two columns called name, if that name is the default for a flag.
func (s sample) checkUniqueName(name string, isDefault bool) error {
	if !isDefault || !s.header.HasName(name) { // an open header would append a column
		return nil
	}
	_, err := s.header.ResolveField(name)
	if errors.Is(err, record.ErrAmbiguous) {
		return newUsageError("--%s is needed: %w", name, err)
	}
	return nil
}

// A schema has the indexes (from 0) of an input's id, label and features.
type schema struct {
	sample
	id, label int
	features  []int
	// A row has at least minFieldCount fields. If usesAllFields, it has no more, except for empty ones.
	minFieldCount int
	usesAllFields bool
}

// findNamedField returns the field that the header calls name, unless it is a feature; or noField.
func (s *schema) findNamedField(name string) int {
	if !s.header.HasName(name) { // an open header would append a column
		return noField
	}
	field, err := s.header.ResolveField(name)
	if err != nil || slices.Contains(s.features, field) {
		return noField
	}
	return field
}

// completeFeatures selects all remaining fields as features if none are selected, and sets minFieldCount.
func (s *schema) completeFeatures() {
	if s.features == nil {
		s.usesAllFields = true
		s.minFieldCount = s.fieldCount
		for field := range s.fieldCount {
			// The only field of a one-column list is both its id and its feature.
			if field != s.label && (field != s.id || s.fieldCount == 1) {
				s.features = append(s.features, field)
			}
		}
	}
	s.minFieldCount = max(s.minFieldCount, 1+slices.Max(append([]int{s.id, s.label}, s.features...)))
}

var errNoFeatures = errors.New("no features")

func (o *Options) resolveTrainingSchema(start sample) (*schema, error) {
	flags := &o.Training
	s := &schema{sample: start, id: noField}
	err := cmp.Or(
		s.checkUniqueName("id", flags.ID == "" && !flags.NoID),
		s.checkUniqueName("label", flags.Label == "" && !flags.NoLabel),
	)
	if err != nil {
		return nil, err
	}
	s.features, err = s.resolveFields("--features", flags.Features, nil)
	if err != nil {
		return nil, err
	}
	s.label, err = s.resolveField("--label", flags.Label, s.findNamedField("label"))
	if err != nil {
		return nil, err
	}
	if flags.NoLabel {
		s.label = noField
	}
	if !flags.NoID {
		s.id, err = s.resolveField("--id", flags.ID, s.findDefaultID())
		if err != nil {
			return nil, err
		}
	}
	if !flags.NoLabel && s.label == noField {
		s.label, err = o.findDefaultLabel(s)
		if err != nil {
			return nil, err
		}
		if s.label == s.id { // it was the id only by its position
			s.id = noField
		}
	}
	s.completeFeatures()
	if len(s.features) == 0 || s.usesAllFields && s.minFieldCount > max(s.fieldCount, s.header.Len()) {
		return nil, errNoFeatures
	}
	return s, nil
}

// resolveQuerySchema follows the training schema by column name, or by position if the queries are evidently
// training rows. training is nil if there are no training rows.
func (o *Options) resolveQuerySchema(start sample, training *schema) (*schema, error) {
	flags := &o.Queries
	s := &schema{sample: start, id: noField, label: noField}
	defaultID := noField
	if training != nil {
		s.features = training.findFeaturesIn(s.header)
		hasNoFlags := flags.ID+flags.Label+flags.Features == "" && !flags.NoID
		isEvaluation := o.ExcludeSelf || o.NeedsTrueLabels
		if s.features == nil && hasNoFlags && isEvaluation && s.fieldCount == training.fieldCount {
			return training, o.checkTrueLabel(training)
		}
		defaultID = training.findFieldIn(s.header, training.id)
		s.label = training.findFieldIn(s.header, training.label)
	}
	var err error
	s.features, err = s.resolveFields("--query-features", flags.Features, s.features)
	if err != nil {
		return nil, err
	}
	s.label, err = s.resolveField("--query-label", flags.Label, s.label)
	if err != nil {
		return nil, err
	}
	if flags.ID != "" || !flags.NoID && !o.Training.NoID {
		if defaultID == noField {
			defaultID = s.findDefaultID()
		}
		s.id, err = s.resolveField("--query-id", flags.ID, defaultID)
		if err != nil {
			return nil, err
		}
	}
	s.completeFeatures()
	return s, cmp.Or(o.checkQueryFeatures(s, training), o.checkTrueLabel(s))
}

// checkQueryFeatures checks that the queries' features correspond to the training features by position.
func (o *Options) checkQueryFeatures(queries, training *schema) error {
	featureCount := len(queries.features)
	switch {
	case featureCount == 0:
		return errNoFeatures
	case training == nil:
		return nil
	case featureCount != len(training.features) && o.Metric.IsNumeric() && o.comparesArrays(queries):
		return nil // the first complete query is checked
	case featureCount != len(training.features) && o.Queries.Features != "":
		return newUsageError("--query-features names %s, but training rows have %d",
			formatFeatureCount(featureCount), len(training.features))
	case featureCount != len(training.features):
		return fmt.Errorf("the query has %s, but training rows have %d",
			formatFeatureCount(featureCount), len(training.features))
	case o.Queries.Features != "":
		return nil
	}
	for i, field := range training.features {
		queryField := training.findFieldIn(queries.header, field)
		if queryField != noField && queryField != queries.features[i] {
			return newUsageError("the queries have the feature %q at another position, and lack the name of another "+
				"feature; correct their header, or list their features in --query-features",
				training.header.Names()[field])
		}
	}
	return nil
}

func (o *Options) comparesArrays(queries *schema) bool {
	training := o.Training.source.layout.Load()
	return training == nil || training.fieldLengths != nil || queries.mayHaveArrays()
}

func (o *Options) checkTrueLabel(queries *schema) error {
	if o.NeedsTrueLabels && queries.label == noField {
		return newUsageError("--accuracy needs the queries' true labels; name their field in --query-label")
	}
	return nil
}

func formatFeatureCount(count int) string {
	if count == 1 {
		return "1 feature"
	}
	return fmt.Sprintf("%d features", count)
}

// findFieldIn returns the column of other that has the same name as field, or noField.
func (s *schema) findFieldIn(other *record.Header, field int) int {
	if field == noField || field >= s.header.Len() {
		return noField
	}
	hasSameName := func(name string) bool { return record.IsSameName(name, s.header.Names()[field]) }
	if field < other.Len() && hasSameName(other.Names()[field]) {
		return field
	}
	return slices.IndexFunc(other.Names(), hasSameName)
}

// findFeaturesIn returns the columns of other with the features' names, or nil if it lacks any.
func (s *schema) findFeaturesIn(other *record.Header) (fields []int) {
	for _, feature := range s.features {
		field := s.findFieldIn(other, feature)
		if field == noField {
			return nil
		}
		fields = append(fields, field)
	}
	return fields
}
