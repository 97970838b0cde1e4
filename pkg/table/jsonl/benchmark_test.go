package jsonl

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func generateWord(random *rand.Rand) string {
	return "abcdefghijklmnopqrstuvwxyz"[random.IntN(8):][:2+random.IntN(12)]
}

// generateMembers returns the members of a log record.
func generateMembers(random *rand.Rand) []string {
	comment := generateWord(random) + " " + generateWord(random)
	if random.IntN(5) == 0 {
		comment += `, \"quoted\"`
	}
	return []string{
		fmt.Sprintf(`"id":%d`, random.IntN(1e7)),
		`"time":"2026-01-02T03:04:05Z"`,
		fmt.Sprintf(`"user":"%s"`, generateWord(random)),
		fmt.Sprintf(`"req":{"path":"/%s","status":200,"bytes":%d}`, generateWord(random), random.IntN(1e5)),
		fmt.Sprintf(`"price":%.2f`, 1000*random.Float64()),
		fmt.Sprintf(`"text":"%s"`, comment),
	}
}

func BenchmarkConvertToTSV(b *testing.B) {
	const nestedColumns = "-id,-time,-user,-req,-price,-text,req.path,req.bytes"
	random := rand.New(rand.NewPCG(1, 1))
	generateLog := func() string { return strings.Join(generateMembers(random), ",") }
	generateDocument := func(separator string, wordCount int, generate func() string) string {
		words := make([]string, wordCount)
		for i := range words {
			words[i] = generate() + []string{separator, " "}[min(1, random.IntN(6))]
		}
		return `"id": 1, "text": "` + strings.Join(words, "") + `"`
	}
	for _, benchmark := range []struct {
		name, columns string
		generate      func() string
	}{
		{"uniform", nestedColumns, generateLog},
		{"all-columns", "id,time,user,req,price,text", generateLog},
		{"spaced", nestedColumns, func() string {
			return strings.NewReplacer(`":`, `": `, `,"`, `, "`).Replace(generateLog())
		}},
		{"shuffled", nestedColumns, func() string {
			members := append(generateMembers(random), `"tags":[`+strings.Repeat(`"t",`, random.IntN(4))+"null]")
			random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			return strings.Join(members[random.IntN(3):], ",")
		}},
		{"unique-keys", nestedColumns, func() string { return fmt.Sprintf(`%s,"k%d":1`, generateLog(), random.Int()) }},
		{"dictionary", nestedColumns, func() string {
			return fmt.Sprintf(`%s,"counts":{"k%d":1,"k%d":[2]}`, generateLog(), random.Int(), random.Int())
		}},
		{"documents", "text", func() string {
			return generateDocument(`\n`, 1200, func() string { return generateWord(random) })
		}},
		{"unicode-escapes", "text", func() string {
			return generateDocument(", ", 300, func() string { return strings.Repeat(`\u0436`, 1+random.IntN(9)) })
		}},
	} {
		b.Run(benchmark.name, func(b *testing.B) {
			var text, converted []byte
			for len(text) < 512<<10 {
				text = fmt.Appendf(text, "{%s}\n", benchmark.generate())
			}
			var decoder Decoder
			projection := NewProjection(parseColumns(benchmark.columns), false)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				converted, _ = decoder.ConvertToTSV(converted[:0], text, projection, "", func(_ int, err error) error {
					b.Fatal(err)
					return err
				})
			}
		})
	}
}
