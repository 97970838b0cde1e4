#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=pipelines/lib/shuffles.sh
source "$library/shuffles.sh"
# shellcheck source=pipelines/lib/bagofwords/checks.sh
source "$library/bagofwords/checks.sh"

about 'Indexes rows of "doc word-number count", and finds the frequent words that occur together.
Results: totals, postings, words.idx, lookup, frequent and cooccurrence.'
vocab='' word='' min_count=1000
required vocab path 'one word a line, numbered from 1'
option word text "the word to look up (default: the vocabulary's first)"
option min-count whole 'the least total of a frequent word'
adapt_hints
start "$@"
guard_input "$input" "$vocab"

programs=$library/bagofwords
read_vocabulary
read_input_totals
word=${word:-$(head -n 1 "$scratch/vocabulary.tsv" | cut -f 2)}

# A map-side join gives each row its word. The file, offset and line record the input's order, which a shuffle loses.
job -input "$input" -output "$work/rows" -unchecked -file "$scratch/vocabulary.tsv" \
  -file "$library/input-file.awk" -file "$library/reject-row.awk" -file "$programs/rows.awk" \
  -mapper "LC_ALL=C awk -v word_count=$word_count -v file_count=$file_count \
    -f input-file.awk -f reject-row.awk -f rows.awk | mr-join -1 2 - vocabulary.tsv"
select_rows='mr-select --names doc,number,count,file,offset,line,word'
row_count=$(rows_in "$work/rows")
check_row_count "$row_count"

# --- words.idx and lookup: the index is one file, so this machine builds it ---

fetch "$work/rows" | mr-index build --counts -f 1,7,3 -o "$scratch/words.idx" || die 'cannot build the index'
check_posting_count "$scratch/words.idx" "$row_count"
store "$output/words.idx" <"$scratch/words.idx"
mr-index lookup "$scratch/words.idx" -- "$word" | store_result "$output/lookup"

# --- totals ---

total_order -input "$work/rows" -output "$output/totals" -keys -k1,1 -group 1 \
  -mapper "$select_rows -f word,count" \
  -in-mapper-combiner 'mr-groupsum -a sum:2' \
  -reducer 'mr-groupsum --sorted -a sum:2'

# --- postings: a secondary sort orders a word's documents, so its list is printed as it arrives ---

total_order -input "$work/rows" -output "$output/postings" -keys '-k1,1 -k3,3nr -k2,2n' -group 1 \
  -file "$programs/postings.awk" \
  -mapper "$select_rows -f word,doc,count" \
  -reducer 'LC_ALL=C awk -f postings.awk'

# --- frequent: a map-side semi-join drops the other words' rows before the shuffle ---

fetch "$output/totals" | mr-select --names word,total --filter "total >= $min_count" -f word |
  print_word_numbers >"$scratch/frequent.txt"
total_order -input "$work/rows" -output "$output/frequent" -keys '-k4,4 -k5,5n -k6,6n' -file "$scratch/frequent.txt" \
  -mapper "mr-join --semi -1 2 - frequent.txt | $select_rows -f doc,number,count,file,offset,line" \
  -reducer 'cut -f 1-3'

# --- cooccurrence: list each document's frequent words in order, count their pairs, and sort the counts ---

job -input "$work/rows" -output "$work/documents" -key-fields 2 -partition-by -k1,1 \
  -file "$scratch/frequent.txt" -file "$programs/documents.awk" \
  -mapper "mr-join --semi -1 2 - frequent.txt | $select_rows -f doc,word" \
  -reducer 'LC_ALL=C awk -f documents.awk'

job -input "$work/documents" -output "$work/pairs" -key-fields 2 -file "$programs/pairs.awk" \
  -mapper 'LC_ALL=C awk -f pairs.awk' \
  -in-mapper-combiner 'mr-groupsum -k 1,2 -a sum:3' \
  -reducer 'mr-groupsum --sorted -k 1,2 -a sum:3'

total_order -input "$work/pairs" -output "$output/cooccurrence" -keys '-k3,3nr -k1,1 -k2,2'

print_shuffles
finish totals postings words.idx lookup frequent cooccurrence
