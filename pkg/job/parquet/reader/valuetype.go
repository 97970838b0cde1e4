package reader

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// valueClass selects how a value's text is quoted and escaped.
type valueClass uint8

const (
	unsupportedClass valueClass = iota
	numberClass
	booleanClass
	formattedClass // ASCII that needs no escapes, and is a string in JSON
	stringClass
	binaryClass
	jsonClass
)

const (
	maxDecimalScale = 1000
	maxFixedWidth   = 1 << 30
)

// valueType is the type of a leaf.
type valueType struct {
	name     string
	class    valueClass
	physical format.Type
	width    int // of a decoded value in bytes; 0 for a byte array. A boolean is decoded to one byte.
	// appendText prints a value in the PLAIN encoding. It is nil in the classes whose values are their own text.
	appendText func(dst, value []byte) []byte
}

func newValueType(element *format.SchemaElement) valueType {
	physical := element.Type.V
	t := getPhysicalType(physical, int(element.TypeLength.V))
	width := t.width
	logical := getLogicalType(element)
	if t.class != unsupportedClass && logical != nil {
		t = applyLogicalType(t, logical)
	} else if element.ConvertedType.V == deprecated.Interval && physical == format.FixedLenByteArray && width == 12 {
		t = valueType{name: "interval", class: formattedClass, appendText: appendInterval}
	}
	t.physical, t.width = physical, width
	return t
}

// getPhysicalType returns the type of a leaf without an annotation.
func getPhysicalType(physical format.Type, fixedWidth int) valueType {
	switch physical {
	case format.Boolean:
		return valueType{"boolean", booleanClass, physical, 1, appendBoolean}
	case format.Int32:
		return valueType{"int32", numberClass, physical, 4, appendSigned}
	case format.Int64:
		return valueType{"int64", numberClass, physical, 8, appendSigned}
	case format.Int96:
		return valueType{"timestamp(int96)", formattedClass, physical, 12, appendInt96}
	case format.Float:
		return valueType{"float", numberClass, physical, 4, appendFloat32}
	case format.Double:
		return valueType{"double", numberClass, physical, 8, appendFloat64}
	case format.ByteArray:
		return valueType{"binary", binaryClass, physical, 0, nil}
	case format.FixedLenByteArray:
		if fixedWidth > 0 && fixedWidth <= maxFixedWidth {
			return valueType{fmt.Sprintf("binary(%d)", fixedWidth), binaryClass, physical, fixedWidth, nil}
		}
	}
	return valueType{name: fmt.Sprintf("physical type %d of length %d", physical, fixedWidth)}
}

// getLogicalType returns the element's logical type or else the equivalent of its older converted type, or nil.
func getLogicalType(element *format.SchemaElement) format.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	milliseconds := format.TimeUnit{Value: new(format.MilliSeconds)}
	microseconds := format.TimeUnit{Value: new(format.MicroSeconds)}
	switch converted := element.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V, Precision: element.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: milliseconds}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: microseconds}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: milliseconds}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: microseconds}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Bson:
		return new(format.BsonType)
	}
	return nil
}

// applyLogicalType returns an unsupported type if logical cannot annotate base.
func applyLogicalType(base valueType, logical format.LogicalTypeValue) valueType {
	isInteger := base.physical == format.Int32 || base.physical == format.Int64
	isBinary := base.class == binaryClass
	var t valueType
	var isValid bool
	switch logical := logical.(type) {
	case *format.NullType:
		t, isValid = base, true
		t.name = "null"
	case *format.StringType, *format.EnumType:
		t, isValid = valueType{name: "string", class: stringClass}, isBinary
	case *format.JsonType:
		t, isValid = valueType{name: "json", class: jsonClass}, isBinary
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		name, _, _ := strings.Cut(strings.ToLower(logical.String()), "(")
		t, isValid = valueType{name: name, class: formattedClass, appendText: hex.AppendEncode}, isBinary
	case *format.UUIDType:
		t, isValid = valueType{name: "uuid", class: formattedClass, appendText: appendUUID}, base.width == 16
	case *format.Float16Type:
		t, isValid = valueType{name: "float16", class: numberClass, appendText: appendFloat16}, base.width == 2
	case *format.IntType:
		t, isValid = newIntegerType(logical), isInteger
	case *format.DecimalType:
		t = newDecimalType(logical, isInteger)
		isValid = (isInteger || isBinary) && logical.Scale >= 0 && logical.Scale <= maxDecimalScale
	case *format.DateType:
		t = valueType{name: "date", class: formattedClass, appendText: appendDate}
		isValid = base.physical == format.Int32
	case *format.TimeType:
		if isInteger && logical.Unit.Value != nil {
			t, isValid = newTimeType(logical.Unit.Value.Duration()), true
		}
	case *format.TimestampType:
		if isInteger && logical.Unit.Value != nil {
			t, isValid = newTimestampType(logical.Unit.Value.Duration(), logical.IsAdjustedToUTC), true
		}
	}
	if !isValid {
		return valueType{name: base.name + " annotated as " + logical.String()}
	}
	return t
}

func newIntegerType(logical *format.IntType) valueType {
	if logical.IsSigned {
		return valueType{name: fmt.Sprint("int", logical.BitWidth), class: numberClass, appendText: appendSigned}
	}
	return valueType{name: fmt.Sprint("uint", logical.BitWidth), class: numberClass, appendText: appendUnsigned}
}

func newDecimalType(logical *format.DecimalType, isInteger bool) valueType {
	appendUnscaled := appendBigEndian
	if isInteger {
		appendUnscaled = appendSigned
	}
	return valueType{
		name: fmt.Sprintf("decimal(%d,%d)", logical.Precision, logical.Scale), class: numberClass,
		appendText: func(dst, value []byte) []byte {
			return insertDecimalPoint(appendUnscaled(dst, value), len(dst), int(logical.Scale))
		},
	}
}

func formatUnit(unit time.Duration) string {
	switch unit {
	case time.Millisecond:
		return "(ms)"
	case time.Microsecond:
		return "(us)"
	}
	return "(ns)"
}

func newTimeType(unit time.Duration) valueType {
	return valueType{
		name: "time" + formatUnit(unit), class: formattedClass,
		appendText: func(dst, value []byte) []byte {
			seconds, nanoseconds := splitSeconds(loadSigned(value), unit)
			return appendClock(dst, seconds, nanoseconds)
		},
	}
}

func newTimestampType(unit time.Duration, isUTC bool) valueType {
	name := "timestamp"
	if isUTC {
		name = "timestamptz"
	}
	return valueType{
		name: name + formatUnit(unit), class: formattedClass,
		appendText: func(dst, value []byte) []byte { return appendTimestamp(dst, loadSigned(value), unit, isUTC) },
	}
}
