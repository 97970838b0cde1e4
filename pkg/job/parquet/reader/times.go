package reader

// The text of dates and times, in ISO 8601 and the proleptic Gregorian calendar.

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"mrkit/pkg/table/decimal"
)

const (
	secondsPerDay      = 24 * 60 * 60
	unixEpochJulianDay = 2440588
	// utcSuffix sorts before a decimal point and the digits, unlike Z. So the texts sort chronologically although
	// their fractions differ in length.
	utcSuffix = "+00:00"
)

func appendDate(dst, value []byte) []byte {
	days := loadSigned(value)
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days)
	}
	return appendCalendarDate(dst, days)
}

// appendInfinity prints the extreme values, by which DuckDB stores infinite dates and timestamps.
func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendTimestamp(dst []byte, ticks int64, unit time.Duration, isUTC bool) []byte {
	if unit != time.Nanosecond && (ticks == math.MaxInt64 || ticks == -math.MaxInt64) {
		return appendInfinity(dst, ticks)
	}
	seconds, nanoseconds := splitSeconds(ticks, unit)
	dst = appendDateAndClock(dst, seconds, nanoseconds)
	if isUTC {
		dst = append(dst, utcSuffix...)
	}
	return dst
}

// appendInt96 prints the timestamp of Spark, Hive and Impala: the nanoseconds of the day, and then a Julian day.
func appendInt96(dst, value []byte) []byte {
	seconds, nanoseconds := splitSeconds(loadSigned(value[:8]), time.Nanosecond)
	days := loadSigned(value[8:]) - unixEpochJulianDay
	return appendDateAndClock(dst, days*secondsPerDay+seconds, nanoseconds)
}

// appendInterval prints months, days and milliseconds as a duration.
func appendInterval(dst, value []byte) []byte {
	months, days := binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:])
	seconds, nanoseconds := splitSeconds(int64(binary.LittleEndian.Uint32(value[8:])), time.Millisecond)
	dst = fmt.Appendf(dst, "P%dM%dDT%d", months, days, seconds)
	return append(appendFraction(dst, nanoseconds), 'S')
}

// divideFloor returns a remainder that is not negative.
func divideFloor(dividend, divisor int64) (quotient, remainder int64) {
	quotient, remainder = dividend/divisor, dividend%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

// splitSeconds divides by constants, which compile to multiplications.
func splitSeconds(ticks int64, unit time.Duration) (seconds, nanoseconds int64) {
	var remainder int64
	switch unit {
	case time.Millisecond:
		seconds, remainder = divideFloor(ticks, 1e3)
	case time.Microsecond:
		seconds, remainder = divideFloor(ticks, 1e6)
	default:
		seconds, remainder = divideFloor(ticks, 1e9)
	}
	return seconds, remainder * int64(unit)
}

func appendDateAndClock(dst []byte, unixSeconds, nanoseconds int64) []byte {
	days, seconds := divideFloor(unixSeconds, secondsPerDay)
	dst = append(appendCalendarDate(dst, days), 'T')
	return appendClock(dst, seconds, nanoseconds)
}

// appendCalendarDate gives a year outside 0 to 9999 a sign.
func appendCalendarDate(dst []byte, unixDays int64) []byte {
	year, month, day := time.Unix(unixDays*secondsPerDay, 0).UTC().Date()
	if year < 0 || year > 9999 {
		dst = fmt.Appendf(dst, "%+05d", year)
	} else {
		dst = appendTwoDigits(appendTwoDigits(dst, uint(year)/100), uint(year)%100)
	}
	dst = appendTwoDigits(append(dst, '-'), uint(month))
	return appendTwoDigits(append(dst, '-'), uint(day))
}

// appendClock accepts any number of hours, as 24:00:00 is a valid time in some databases.
func appendClock(dst []byte, seconds, nanoseconds int64) []byte {
	hours, secondOfHour := divideFloor(seconds, 3600)
	if hours < 0 || hours > 99 {
		dst = decimal.AppendInt(dst, hours)
	} else {
		dst = appendTwoDigits(dst, uint(hours))
	}
	dst = appendTwoDigits(append(dst, ':'), uint(secondOfHour)/60)
	dst = appendTwoDigits(append(dst, ':'), uint(secondOfHour)%60)
	return appendFraction(dst, nanoseconds)
}

// appendFraction omits trailing zeros.
func appendFraction(dst []byte, nanoseconds int64) []byte {
	if nanoseconds == 0 {
		return dst
	}
	point := len(dst)
	dst = decimal.AppendInt(dst, 1e9+nanoseconds)
	dst[point] = '.'
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// appendTwoDigits requires a value below 100.
func appendTwoDigits(dst []byte, value uint) []byte {
	tens := value * 103 >> 10
	return binary.LittleEndian.AppendUint16(dst, uint16(tens|(value-10*tens)<<8|'0'|'0'<<8))
}
