package index

import (
	"encoding/binary"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/text/token"
)

// Source is the kind of input that an index was built from.
type Source string

// CountsSource is rows of a document, a term and a count. The other sources are the values of token.DocKind.
const CountsSource Source = "counts"

// Settings records how the text was tokenized, so that queries are tokenized alike.
type Settings struct {
	Source Source
	Text   token.Options

	hasJSONIDs bool       // every id is the text of a JSON value other than a string
	queryRule  token.Rule // Text.Rule as the file's version defines it; set by decode
}

func (s *Settings) hasLineNumbers() bool { return s.Source == Source(token.Line) }

// appendText appends the length of text, and then text.
func appendText[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func appendFlag(dst []byte, isSet bool) []byte {
	if isSet {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func (d *decoder) readFlag() bool {
	value := d.readUvarint()
	d.require(value <= 1)
	return value == 1
}

// selectVersion returns the lowest version that can hold the settings, so that older releases open what they can.
func (s *Settings) selectVersion() uint32 {
	text := &s.Text
	if text.CharNgram > 0 || text.FoldsAccents || s.hasJSONIDs || text.Pattern != "" || text.StemLanguage != "" {
		return 3
	}
	return 2
}

func (s *Settings) encode() []byte {
	encoded := appendText(nil, s.Source)
	encoded = appendText(encoded, s.Text.Rule)
	encoded = appendFlag(encoded, s.Text.KeepCase)
	encoded = binary.AppendUvarint(encoded, uint64(s.Text.MaxWordsPerDocument))
	encoded = binary.AppendUvarint(encoded, uint64(max(1, s.Text.Ngram)))
	if s.selectVersion() >= 3 {
		encoded = binary.AppendUvarint(encoded, uint64(s.Text.CharNgram))
		encoded = appendFlag(encoded, s.Text.FoldsAccents)
		encoded = appendFlag(encoded, s.hasJSONIDs)
		encoded = appendText(encoded, s.Text.Pattern)
		encoded = appendText(encoded, s.Text.StemLanguage)
	}
	for _, word := range s.Text.StopWords() {
		encoded = appendText(encoded, cell.Unescape(word))
	}
	return encoded
}

// decode reads the settings of a file of the given version. The stop list must fit in budget.
func (s *Settings) decode(section *decoder, fileVersion uint32, budget memory.Budget) error {
	s.Source = Source(section.readText(nil))
	s.Text.Rule = token.Rule(section.readText(nil))
	s.Text.KeepCase = section.readFlag()
	s.Text.MaxWordsPerDocument = int(section.readUvarint())
	s.Text.Ngram = int(section.readUvarint())
	if fileVersion >= 3 {
		s.Text.CharNgram = int(section.readUvarint())
		s.Text.FoldsAccents = section.readFlag()
		s.hasJSONIDs = section.readFlag()
		s.Text.Pattern = string(section.readText(nil))
		s.Text.StemLanguage = string(section.readText(nil))
	}
	for section.hasMore() {
		s.Text.AddStopWord(cell.AppendEscaped(nil, section.readText(nil)))
		if err := s.Text.CheckStopListSize(budget); err != nil {
			return err
		}
	}
	switch s.Text.Rule {
	case token.Unicode, token.Bespin, token.Alnum, token.Space, token.Pattern:
		section.require(s.Text.Compile() == nil)
	default:
		section.require(false)
	}
	s.Text.KeepsShortDocuments = true
	s.queryRule = s.Text.Rule
	if fileVersion == 1 && s.Text.Rule == token.Unicode {
		s.queryRule = token.UnicodeV1
	}
	return section.err
}
