package streaming

import "math/bits"

// SegmentOverheadBytes is the end marker and the checksum that follow one map task's records for one reducer.
const SegmentOverheadBytes = 2 + 4

// RecordSizes sums the sizes that map output records have on Hadoop. A serialized Text is its length as a varint, and
// its bytes. In a map output file, the serialized key and value follow a header of their two lengths.
type RecordSizes struct {
	hasOffsetKeys, isKeyOnly bool
	// A record with fewer bytes of text than shortRecordLimit is two Texts, and all its varints are one byte.
	shortRecordLimit             int
	shortRecordCount, shortBytes int64
	serializedBytes, headerBytes int64 // of the other records
}

// NewRecordSizes returns the sizes of no records.
func (j *Job) NewRecordSizes() RecordSizes {
	sizes := RecordSizes{hasOffsetKeys: j.hasOffsetKeys(), isKeyOnly: j.MapOutput.KeyOnly}
	if !sizes.hasOffsetKeys && !sizes.isKeyOnly {
		sizes.shortRecordLimit = 127
	}
	return sizes
}

// AddRecord counts a record.
func (s *RecordSizes) AddRecord(keyLength, valueLength int) {
	if keyLength+valueLength >= s.shortRecordLimit {
		s.addAnyRecord(keyLength, valueLength)
		return
	}
	s.shortRecordCount++
	s.shortBytes += int64(keyLength + valueLength)
}

func (s *RecordSizes) addAnyRecord(keyLength, valueLength int) {
	keyBytes := measureVarint(keyLength) + keyLength
	if s.hasOffsetKeys {
		keyBytes = 8 // a LongWritable
	}
	valueBytes := measureVarint(valueLength) + valueLength
	if s.isKeyOnly {
		valueBytes = 0 // a NullWritable
	}
	s.serializedBytes += int64(keyBytes + valueBytes)
	s.headerBytes += int64(measureVarint(keyBytes) + measureVarint(valueBytes))
}

// GetSerializedBytes returns the size of the keys and values.
func (s *RecordSizes) GetSerializedBytes() int64 {
	return s.serializedBytes + s.shortBytes + 2*s.shortRecordCount
}

// GetMaterializedBytes adds the records' headers to GetSerializedBytes.
func (s *RecordSizes) GetMaterializedBytes() int64 {
	return s.GetSerializedBytes() + s.headerBytes + 2*s.shortRecordCount
}

// measureVarint returns the size of Hadoop's variable-length encoding of a non-negative integer.
func measureVarint(value int) int {
	if value < 128 {
		return 1
	}
	return 1 + (bits.Len(uint(value))+7)/8
}
