package dedupstages

// Tokens are divided into groups, one per reducer, and each group's part of a prefix is one row:
//
//	group TAB base64(row, summary, tokens)
//
// The tokens are 32-bit little-endian, and the other numbers are varints. Each mapper also sends its settings to every
// group, as 'group TAB =settings'. With different settings, mappers would silently miss matches.

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/table/input"
)

const (
	sampleInterval = 32
	// frequencyCellBits sizes the sketch, which holds only the frequent fingerprints.
	frequencyCellBits = 22
	// maxRareCount is the highest count in the sample at which a shingle is rare.
	maxRareCount = 2
	settingsMark = '='
)

// forEachProbe loads each document that isNeeded accepts, and passes it to a worker.
func (s *Stage) forEachProbe(
	frequencies *shingle.Frequencies, isNeeded func(row uint32) bool,
	newWorker func(*shingle.Workspace) func(out []byte, row uint32) []byte,
) error {
	plan := s.Budget.NewPlan()
	shingler := shingle.NewShingler(s.Scheme, frequencies, plan.Reserve(25), plan.Reserve(55))
	return s.forEachDocument(func() func(*parallel.Task, document) error {
		workspace := shingler.NewWorkspace()
		appendRows := newWorker(workspace)
		return func(task *parallel.Task, doc document) error {
			if !isNeeded(doc.row) {
				return nil
			}
			defer workspace.Release()
			err := workspace.Load(doc.words)
			if err == nil {
				task.Out = appendRows(task.Out, doc.row)
			}
			return err
		}
	})
}

// MapSample prints 'fingerprint TAB 1' for each distinct shingle of a sample of the documents.
func (s *Stage) MapSample() error {
	isSampled := func(row uint32) bool { return shingle.IsSampled(row, sampleInterval) }
	return s.forEachProbe(nil, isSampled, func(workspace *shingle.Workspace) func([]byte, uint32) []byte {
		return func(out []byte, _ uint32) []byte {
			workspace.ForEachFingerprint(func(fingerprint uint32) {
				out = append(appendNumber(out, fingerprint, '\t'), "1\n"...)
			})
			return out
		}
	})
}

// MapPrefixes prints the prefix of each document, in groupCount parts. countsFile has sums of the rows of MapSample.
func (s *Stage) MapPrefixes(countsFile input.Options, groupCount int) error {
	frequencies := shingle.NewFrequencies(frequencyCellBits)
	err := forEachNumberPair(countsFile, "summed fingerprints", func(fingerprint, count uint32) error {
		frequencies.Raise(fingerprint, max(count, maxRareCount)-maxRareCount)
		return nil
	})
	if err != nil {
		return err
	}
	settings := s.formatSettings(groupCount, frequencies.ComputeChecksum())
	for group := range groupCount {
		if _, err := fmt.Fprintf(s.Out, "%d\t%c%s\n", group, settingsMark, settings); err != nil {
			return err
		}
	}
	isNeeded := func(uint32) bool { return true }
	return s.forEachProbe(frequencies, isNeeded, func(workspace *shingle.Workspace) func([]byte, uint32) []byte {
		encoder := &prefixEncoder{encodedByGroup: make([][]byte, groupCount)}
		return func(out []byte, row uint32) []byte {
			return encoder.appendRows(out, row, workspace.SelectPrefix(s.Predicate))
		}
	})
}

const settingsFormat = "groups %d, frequencies %d, ngram %d, measure %d, threshold %d/%d"

func (s *Stage) formatSettings(groupCount int, checksum uint32) string {
	measure, threshold := s.Predicate.Measure, s.Predicate.Threshold
	return fmt.Sprintf(
		settingsFormat, groupCount, checksum, s.Scheme.Width, measure, threshold.Numerator, threshold.Denominator)
}

// A prefixEncoder holds one worker's buffers.
type prefixEncoder struct {
	header         []byte
	encodedByGroup [][]byte
	usedGroups     []uint32
}

// listHeaderFields returns the fields of a prefix's header, in their order.
func listHeaderFields(row *uint32, summary *countjoin.Summary) [6]*uint32 {
	return [...]*uint32{
		row, &summary.Size, &summary.CoreEnd, &summary.TailEnd, &summary.CoreRemainder, &summary.TailRemainder,
	}
}

// reverseEnds shortens the varints of the ends of a prefix, whose low bits are all set. It is its own inverse.
func reverseEnds(summary *countjoin.Summary) {
	summary.CoreEnd, summary.TailEnd = bits.Reverse32(^summary.CoreEnd), bits.Reverse32(^summary.TailEnd)
}

func (e *prefixEncoder) appendRows(out []byte, row uint32, prefix countjoin.Prefix) []byte {
	reverseEnds(&prefix.Summary)
	e.header = e.header[:0]
	for _, field := range listHeaderFields(&row, &prefix.Summary) {
		e.header = binary.AppendUvarint(e.header, uint64(*field))
	}
	e.usedGroups = e.usedGroups[:0]
	for _, token := range prefix.Tokens {
		group := countjoin.GetTokenGroup(token, len(e.encodedByGroup))
		encoded := e.encodedByGroup[group]
		if len(encoded) == 0 {
			encoded = append(encoded, e.header...)
			e.usedGroups = append(e.usedGroups, group)
		}
		e.encodedByGroup[group] = binary.LittleEndian.AppendUint32(encoded, token)
	}
	for _, group := range e.usedGroups {
		out = base64.RawStdEncoding.AppendEncode(appendNumber(out, group, '\t'), e.encodedByGroup[group])
		out = append(out, '\n')
		e.encodedByGroup[group] = e.encodedByGroup[group][:0]
	}
	return out
}

// A prefixDecoder holds one goroutine's buffers. The zero value is ready to use.
type prefixDecoder struct {
	data   []byte
	tokens []uint32
}

// decodePrefix parses the value of a row. The prefix is valid until the next call.
func (d *prefixDecoder) decodePrefix(value []byte) (row uint32, prefix countjoin.Prefix, ok bool) {
	data, err := base64.RawStdEncoding.AppendDecode(d.data[:0], value)
	if err != nil {
		return 0, prefix, false
	}
	d.data = data
	for _, field := range listHeaderFields(&row, &prefix.Summary) {
		number, length := binary.Uvarint(data)
		if length <= 0 || number > math.MaxUint32 {
			return 0, prefix, false
		}
		*field, data = uint32(number), data[length:]
	}
	reverseEnds(&prefix.Summary)
	d.tokens = d.tokens[:0]
	for ; len(data) >= 4; data = data[4:] {
		d.tokens = append(d.tokens, binary.LittleEndian.Uint32(data))
	}
	prefix.Tokens = d.tokens
	return row, prefix, len(data) == 0
}
