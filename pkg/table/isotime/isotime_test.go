package isotime

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestParseMatchesStandardLibrary(t *testing.T) {
	layouts := []string{
		"2006-01", time.DateOnly, time.DateTime, time.RFC3339, time.RFC3339Nano, "2006-01-02T15:04",
		"2006-01-02 15:04:05.000-0700", "2006-01-02 15:04-07", "2006-01-02 15:04:05.000000 UTC",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		zone := time.FixedZone("", (random.IntN(100)-50)*15*60)
		seconds := 2*secondsPerDay + random.Int64N(endSeconds-4*secondsPerDay) - unixEpochSeconds
		layout := layouts[random.IntN(len(layouts))]
		text := time.Unix(seconds, random.Int64N(1e9)).In(zone).Format(layout)
		expected, err := time.Parse(layout, text)
		if err != nil {
			t.Fatal(err)
		}
		actual, ok := Parse([]byte(text))
		if !ok || actual.UnixSeconds() != expected.Unix() || int(actual.Nanoseconds) != expected.Nanosecond() {
			t.Fatalf("Parse(%q) = %+v, %v; expected %v", text, actual, ok, expected)
		}
		checkRoundTrip(t, text)
	}
}

func TestParseRejectsInvalidText(t *testing.T) {
	for _, text := range []string{
		"", "2024", "2024-3-1", "2023-02-29", "1900-02-29", "2024-04-31", "2024-00-10", "2024-13", "2024-01-00",
		"2024/01/01", "2024-01-01T", "2024-01-01x09:30", "2024-01-01Z", "2024-01-01T24:00", "2024-01-01T09:30:60",
		"2024-01-01T09:30:00.", "2024-01-01T09:30:00.1234567891", "2024-01-01T09:30+1", "2024-01-01T09:30+01:60",
		"2024-01-01 09:30 CET", "0000-01-01T00:00+01", "9:30", "09:30Z", "09:30 pm", "09:30:5",
	} {
		if parsed, ok := Parse([]byte(text)); ok {
			t.Errorf("Parse(%q) = %+v, expected a failure", text, parsed)
		}
	}
}

func checkRoundTrip(t *testing.T, text string) {
	parsed, ok := Parse([]byte(text))
	if !ok {
		return
	}
	if actual := string(parsed.Append(nil)); actual != strings.Trim(text, " ") {
		t.Fatalf("%q is printed as %q", text, actual)
	}
	normalized := parsed.Normalize()
	if actual, ok := Parse(normalized.Append(nil)); !ok || actual != normalized || actual.Class() != parsed.Class() {
		t.Fatalf("%q is normalized to %q", text, normalized.Append(nil))
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-02-29", " 09:30:00.50 ", "23:59", "2024-03-01 09:30:05-00:00", "0000-03"} {
		f.Add(text)
	}
	f.Fuzz(checkRoundTrip)
}
