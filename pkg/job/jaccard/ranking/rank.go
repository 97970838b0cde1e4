package ranking

import (
	"errors"
	"math"
	"sort"
	"sync/atomic"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
)

// Words are ranked by a counting sort on their frequency class: the frequency, truncated to 8
// significant bits. The order within a class is arbitrary.
const (
	classesPerDoubling = 1 << 7
	classCount         = 33 * classesPerDoubling
)

func classifyFrequency(frequency uint32) uint32 {
	return (math.Float32bits(float32(frequency)) - math.Float32bits(1)) >> 16
}

// AssignRanks ends the writing, and gives each word that repeats a token below tokenLimit. Later calls
// only return that.
func (d *Documents) AssignRanks() (tokenLimit int, err error) {
	if d.tokenByCode != nil {
		return d.firstTokenByClass[classCount-1], nil // that class is empty
	}
	frequencyByCode := d.extractFrequencies()
	frequencies := frequencyByCode[firstWordCode:]
	var overflowClassSizes [classCount]atomic.Int64
	var positionSorter *extsort.Sorter
	if d.overflow.words.Len() > 0 {
		positionSorter, err = extsort.New(extsort.Options{Budget: d.memory.positionSorter})
		if err != nil {
			return 0, err
		}
		defer positionSorter.Close()
		if err := d.classifyOverflowWords(positionSorter, &overflowClassSizes); err != nil {
			return 0, err
		}
	}
	var tableClassSizes [classCount]int
	for _, frequency := range frequencies {
		if frequency > 1 {
			tableClassSizes[classifyFrequency(frequency)]++
		}
	}
	// Within a class, the overflow words precede the table's words.
	firstToken := &d.firstTokenByClass
	var nextTableToken [classCount]int
	tokenLimit = firstWordCode
	for class := range classCount {
		firstToken[class] = tokenLimit
		nextTableToken[class] = tokenLimit + int(overflowClassSizes[class].Load())
		tokenLimit = nextTableToken[class] + tableClassSizes[class]
	}
	if tokenLimit > math.MaxUint32 {
		return 0, errors.New("more than 4,294,967,293 different words repeat; split the input")
	}
	d.tokenByCode = frequencyByCode // overwritten in place
	d.tokenByCode[EndOfDocument], d.tokenByCode[Singleton] = EndOfDocument, Singleton
	for id, frequency := range frequencies {
		token := Singleton
		if frequency > 1 {
			class := classifyFrequency(frequency)
			token = nextTableToken[class]
			nextTableToken[class]++
		}
		d.tokenByCode[firstWordCode+id] = uint32(token)
	}
	if positionSorter != nil {
		err = d.writePatches(positionSorter, firstToken)
	}
	return tokenLimit, err
}

// findTokenLimit returns the lowest token that is over about 2^doublingCount times as frequent as token, or a number
// above all tokens if there is none.
func (d *Documents) findTokenLimit(token uint32, doublingCount int) int {
	nextClass := sort.SearchInts(d.firstTokenByClass[:], int(token)+1)
	return d.firstTokenByClass[min(nextClass+doublingCount*classesPerDoubling, classCount-1)]
}

// extractFrequencies frees the table, and returns the frequencies of its words.
func (d *Documents) extractFrequencies() (frequencyByCode []uint32) {
	counts := d.table.MergeCounts()
	frequencyByCode = memory.Grow(frequencyByCode, firstWordCode+len(counts))[:firstWordCode+len(counts)]
	for id, count := range counts {
		frequencyByCode[firstWordCode+id] = uint32(min(count, math.MaxUint32))
	}
	d.table.Close()
	return frequencyByCode
}

// countBatches returns the number of batches. A batch is consecutive whole documents.
func (d *Documents) countBatches() int { return len(d.batches) - 1 }

// getBatchLength returns the number of values that readBatch returns for index.
func (d *Documents) getBatchLength(index int) int {
	return d.batches[index+1].position - d.batches[index].position
}

// A batchReader holds one goroutine's buffers for reading batches. The zero value is ready to use.
type batchReader struct {
	tokens  []uint32
	patches []patch
}

// readBatch returns the documents of a batch, from firstRow on, each as its tokens in text order
// followed by EndOfDocument. The caller may modify tokens, which are valid until the next call.
func (r *batchReader) readBatch(d *Documents, index int) (tokens []uint32, firstRow int, err error) {
	batch, next := d.batches[index], d.batches[index+1]
	r.tokens = memory.Resize(r.tokens, d.getBatchLength(index))
	tokens = r.tokens
	if err := d.codes.ReadAt(tokens, batch.position); err != nil {
		return nil, 0, err
	}
	const patchesPerRead = 1 << 14
	decodedCount := 0
	for from := batch.firstPatch; from < next.firstPatch; from += patchesPerRead {
		patches, err := d.patches.View(from, min(next.firstPatch, from+patchesPerRead), &r.patches)
		if err != nil {
			return nil, 0, err
		}
		for _, patch := range patches {
			d.decodeCodes(tokens[:patch.offset], decodedCount)
			tokens[patch.offset] = patch.token
			decodedCount = int(patch.offset) + 1
		}
	}
	d.decodeCodes(tokens, decodedCount)
	return tokens, batch.firstRow, nil
}

// decodeCodes replaces values[from:], which are codes, with tokens. The values before are tokens already.
func (d *Documents) decodeCodes(values []uint32, from int) {
	tokenByCode := d.tokenByCode
	for i := from; i < len(values); i++ {
		if code := values[i]; code < backReference {
			values[i] = tokenByCode[code]
		} else {
			values[i] = values[i-int(code-backReference)]
		}
	}
}
