package expr

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestDateAndEpochAgreeWithTimePackage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for format, layout := range map[string]string{
		"%d/%b/%Y:%T %z":               "02/Jan/2006:15:04:05 -0700",
		"%A, %B %e, %Y %I:%M:%S %p %z": "Monday, January _2, 2006 3:04:05 PM Z07:00",
		"%Y%m%d%H%M%S%z%%":             "20060102150405-0700%",
	} {
		p := newTestProgram("a")
		for _, definition := range []string{"iso=date(a, " + strconv.Quote(format) + ")", "seconds=epoch(iso)"} {
			if err := p.AddComputedField(definition); err != nil {
				t.Fatal(err)
			}
		}
		for range 300 {
			zone := time.FixedZone("", 900*(random.IntN(96)-48))
			instant := time.Unix(random.Int64N(2e10)-1e10, 0).In(zone)
			text := instant.Format(layout)
			expected := instant.UTC().Format(time.RFC3339) + "\t" + strconv.FormatInt(instant.Unix(), 10)
			if actual := runProgram(p, formatLine(text))[0]; actual != expected {
				t.Fatalf("%q as %q: got %q, expected %q", text, format, actual, expected)
			}
		}
	}
}
