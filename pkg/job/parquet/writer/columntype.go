package writer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// typeNames lists the types that a column can be declared as.
const typeNames = "string, binary, boolean, int32, int64, float, double, decimal(P,S), " +
	"date, timestamp, timestamptz or json"

// The largest precisions of a decimal in each physical type.
const (
	maxInt32Precision   = 9
	maxInt64Precision   = 18
	maxDecimalPrecision = 38
	wideDecimalBytes    = 16
)

// columnType says how a cell is parsed and stored.
type columnType struct {
	name    string
	element format.SchemaElement // without a name and a repetition
	parse   parseFunc            // nil if the value is the text
	// syntax describes the texts that parse accepts.
	syntax string
	// compare orders values for the statistics.
	compare   func(a, b []byte) int
	isNumeric bool
	isString  bool // it must be UTF-8
	isJSON    bool
}

func (t *columnType) getPhysicalType() format.Type { return t.element.Type.V }

// annotate sets the logical type, and its equivalent for older readers.
func (t *columnType) annotate(logical format.LogicalTypeValue, converted deprecated.ConvertedType) *columnType {
	t.element.LogicalType.Value = logical
	t.element.ConvertedType = thrift.New(converted)
	return t
}

func newColumnType(name string, physical format.Type, parse parseFunc, syntax string) *columnType {
	t := &columnType{name: name, parse: parse, syntax: syntax, compare: bytes.Compare}
	t.element.Type = thrift.New(physical)
	switch physical {
	case format.Int32:
		t.compare = compareInt32
	case format.Int64:
		t.compare = compareInt64
	case format.Float:
		t.compare = compareFloat32
	case format.Double:
		t.compare = compareFloat64
	case format.FixedLenByteArray:
		t.compare = compareBigEndian
		t.element.TypeLength = thrift.New[int32](wideDecimalBytes)
	}
	return t
}

func newNumericType(name string, physical format.Type, parse parseFunc, syntax string) *columnType {
	t := newColumnType(name, physical, parse, syntax)
	t.isNumeric = true
	return t
}

func newBinaryType() *columnType { return newColumnType("binary", format.ByteArray, nil, "") }

func newStringType() *columnType {
	t := newColumnType("string", format.ByteArray, nil, "")
	t.isString = true
	return t.annotate(new(format.StringType), deprecated.UTF8)
}

func newJSONType() *columnType {
	t := newColumnType("json", format.ByteArray, parseJSON, "one JSON value")
	t.isJSON = true
	return t.annotate(new(format.JsonType), deprecated.Json)
}

func newBooleanType() *columnType {
	return newColumnType("boolean", format.Boolean, parseBoolean, "true, false, t, f, 1 or 0")
}

func newInt64Type() *columnType {
	parse := newIntegerParser(0, maxInt64Precision+1, 8)
	return newNumericType("int64", format.Int64, parse, "an integer that fits in 64 bits")
}

func newDoubleType() *columnType {
	return newNumericType("double", format.Double, parseFloat64, "a number within the type's range")
}

func newDecimalType(precision, scale int) *columnType {
	physical, width := format.FixedLenByteArray, wideDecimalBytes
	if precision <= maxInt32Precision {
		physical, width = format.Int32, 4
	} else if precision <= maxInt64Precision {
		physical, width = format.Int64, 8
	}
	name := fmt.Sprintf("decimal(%d,%d)", precision, scale)
	syntax := fmt.Sprintf("a number with at most %d digits before the point and %d after it", precision-scale, scale)
	t := newNumericType(name, physical, newIntegerParser(scale, precision, width), syntax)
	t.element.Precision, t.element.Scale = thrift.New(int32(precision)), thrift.New(int32(scale))
	return t.annotate(&format.DecimalType{Precision: int32(precision), Scale: int32(scale)}, deprecated.Decimal)
}

// newTimestampType gives a local timestamp no converted type, which would imply UTC.
func newTimestampType(isUTC bool) *columnType {
	logical := &format.TimestampType{IsAdjustedToUTC: isUTC, Unit: format.TimeUnit{Value: new(format.MicroSeconds)}}
	if isUTC {
		const syntax = "an ISO time with a zone and at most 6 decimals, such as 2024-03-01T09:30:00Z"
		t := newColumnType("timestamptz", format.Int64, newTimestampParser(isUTC), syntax)
		return t.annotate(logical, deprecated.TimestampMicros)
	}
	const syntax = "an ISO time without a zone and with at most 6 decimals, such as 2024-03-01T09:30:00"
	t := newColumnType("timestamp", format.Int64, newTimestampParser(isUTC), syntax)
	t.element.LogicalType.Value = logical
	return t
}

// parseTypeName returns one of typeNames. It also accepts a timestamp's name as the schema command prints it.
func parseTypeName(text string) (*columnType, error) {
	name := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	switch name {
	case "string":
		return newStringType(), nil
	case "binary":
		return newBinaryType(), nil
	case "json":
		return newJSONType(), nil
	case "boolean":
		return newBooleanType(), nil
	case "int32":
		parse := newIntegerParser(0, maxInt32Precision+1, 4)
		return newNumericType(name, format.Int32, parse, "an integer that fits in 32 bits"), nil
	case "int64":
		return newInt64Type(), nil
	case "float":
		return newNumericType(name, format.Float, parseFloat32, "a number within the type's range"), nil
	case "double":
		return newDoubleType(), nil
	case "date":
		t := newColumnType(name, format.Int32, parseDate, "an ISO date, such as 2024-03-01")
		return t.annotate(new(format.DateType), deprecated.Date), nil
	case "timestamp", "timestamp(us)":
		return newTimestampType(false), nil
	case "timestamptz", "timestamptz(us)":
		return newTimestampType(true), nil
	}
	if strings.HasPrefix(name, "decimal") {
		return parseDecimalTypeName(name)
	}
	return nil, fmt.Errorf("%q is not a type; use %s", text, typeNames)
}

func parseDecimalTypeName(name string) (*columnType, error) {
	precisionText, scaleText, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(name, "decimal("), ")"), ",")
	precision, precisionErr := strconv.Atoi(precisionText)
	scale, scaleErr := strconv.Atoi(scaleText)
	isInRange := scale >= 0 && precision >= max(1, scale) && precision <= maxDecimalPrecision
	if precisionErr != nil || scaleErr != nil || !isInRange {
		return nil, fmt.Errorf("%q is not a decimal type; write decimal(P,S) for P digits, at most %d, "+
			"of which S follow the point", name, maxDecimalPrecision)
	}
	return newDecimalType(precision, scale), nil
}

func compareInt32(a, b []byte) int {
	return cmp.Compare(int32(binary.LittleEndian.Uint32(a)), int32(binary.LittleEndian.Uint32(b)))
}

func compareInt64(a, b []byte) int {
	return cmp.Compare(int64(binary.LittleEndian.Uint64(a)), int64(binary.LittleEndian.Uint64(b)))
}

func compareFloat32(a, b []byte) int {
	aBits, bBits := binary.LittleEndian.Uint32(a), binary.LittleEndian.Uint32(b)
	return cmp.Compare(math.Float32frombits(aBits), math.Float32frombits(bBits))
}

func compareFloat64(a, b []byte) int {
	aBits, bBits := binary.LittleEndian.Uint64(a), binary.LittleEndian.Uint64(b)
	return cmp.Compare(math.Float64frombits(aBits), math.Float64frombits(bBits))
}

// compareBigEndian compares two's complement integers of one length.
func compareBigEndian(a, b []byte) int {
	return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
}
