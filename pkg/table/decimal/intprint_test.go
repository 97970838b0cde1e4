package decimal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAppendIntMatchesStrconv(t *testing.T) {
	values := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power <= 1e18 && power > 0; power *= 10 {
		values = append(values, power-1, power, -power)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		values = append(values, int64(random.Uint64())>>random.IntN(64))
	}
	for _, value := range values {
		actual := string(AppendUint(append(AppendInt([]byte("x"), value), ' '), uint64(value)))
		expected := "x" + strconv.FormatInt(value, 10) + " " + strconv.FormatUint(uint64(value), 10)
		if actual != expected {
			t.Fatalf("got %q, expected %q", actual, expected)
		}
	}
}
