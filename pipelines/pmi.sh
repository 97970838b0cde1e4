#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"

about 'Scores the pairs of words that share lines, by pointwise mutual information, in two ways.
Result "pairs": (a, b), (PMI, lines). Result "stripes": a, {b=(PMI, lines), ...}.'
threshold=1 method=both words='' first=40 split_size='' encoding='' skip_bad=''
option threshold count 'keep pairs that are on at least this many lines'
option method 'pairs|stripes|both' 'the formulation to run'
option words 'unicode|bespin|alnum|space' 'what a word is (default: bespin, which is for English)'
option first whole "use only a line's first N words; 0 is all"
option split-size text 'the size of an input split on either engine, such as 32M'
option encoding text "the text's encoding, such as latin1, if not UTF-8"
option skip-bad flag 'drop lines that are not valid text'
adapt_hints
start "$@"
guard_input "$input"
choose_ascii_words bespin

flags=$(quote --words "$words" --first "$first" --threshold "$threshold" \
  ${encoding:+"--encoding=$encoding"} ${skip_bad:+--skip-bad})
text=(-input "$input" ${split_size:+-split-size "$split_size"})
results=()

# print_counters FORMULATION: prints what the last job kept and shuffled.
print_counters() {
  printf '%s: %s pairs kept; %s rows and %s bytes shuffled\n' "$1" \
    "$(counter mr-pmi pairs)" "$(counter mr-pmi 'shuffled rows')" "$(counter mr-pmi 'shuffled bytes')"
}

# The lines that each word is on, and all lines. Every later task holds this small table.
job "${text[@]}" -output "$work/counts" \
  -mapper "mr-pmi count $flags" \
  -combiner 'mr-groupsum --sorted' \
  -reducer 'mr-groupsum --sorted'
fetch "$work/counts" >"$scratch/counts"

# Pairs: the key is two words, and the value their count.
if [ "$method" != stripes ]; then
  job "${text[@]}" -output "$output/pairs" -file "$scratch/counts" \
    -mapper "mr-pmi pairs map $flags --counts counts" \
    -combiner 'mr-pmi pairs combine' \
    -reducer "mr-pmi pairs reduce $flags --counts counts --format pairs"
  print_counters pairs
  pair_count=$(counter mr-pmi pairs)
  results+=(pairs)
fi

# Stripes: the key is a word, and the value the counts of all words that occur with it.
if [ "$method" != pairs ]; then
  job "${text[@]}" -output "$output/stripes" -file "$scratch/counts" \
    -mapper "mr-pmi stripes map $flags --counts counts" \
    -combiner 'mr-pmi stripes combine' \
    -reducer "mr-pmi stripes reduce $flags --counts counts --format stripes"
  print_counters stripes
  results+=(stripes)
fi

if [ "$method" = both ] && [ "$pair_count" != "$(counter mr-pmi pairs)" ]; then
  die "pairs kept $pair_count pairs but stripes $(counter mr-pmi pairs)"
fi
finish "${results[@]}"
