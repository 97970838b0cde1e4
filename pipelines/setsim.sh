#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=pipelines/lib/line-numbers.sh
source "$library/line-numbers.sh"

about 'Finds the pairs of lines that have similar words, by comparing every pair of a sample and by
prefix filtering. Results: "stopwords", "frequencies", "documents", "naive-pairs", "pairs", "report".'
threshold=0.8 stop_above=4000 stop_corpus='' naive_lines=1000 words=''
option threshold text 'the minimum Jaccard similarity that matches, such as 0.8 or 2/3'
option stop-above whole 'a word seen more often than this is a stop word'
option stop-corpus path 'count the stop words here, not in the input'
option naive-lines whole 'how many lines, from the first, the naive method compares'
option words 'alnum|unicode' 'what a word is (default: alnum, which knows only ASCII letters and digits)'
adapt_hints
start "$@"
guard_input "$input"
choose_ascii_words alnum

threshold_flag="--threshold=$(quote "$threshold")"
error_message=$(mr-jaccard prefix reduce --threshold="$threshold" </dev/null 2>&1) ||
  usage_error "$(printf '%s\n' "$error_message" | sed -n '1{s/^mr-jaccard: //; s/use the naive stages/increase it/; p;}')"

# --- Words ---

job -input "${stop_corpus:-$input}" -output "$output/stopwords" \
  -mapper "mr-tokenize --count --words $words" \
  -reducer "mr-groupsum --sorted | mr-select --names word,count --filter 'count > $stop_above'"
fetch "$output/stopwords" | cut -f 1 >"$scratch/stop"

job -input "$input" -output "$output/frequencies" \
  -mapper "mr-tokenize --count --words $words --keep-case" \
  -reducer 'mr-groupsum --sorted'
fetch "$output/frequencies" >"$scratch/frequencies"

# --- Documents: a line's number, and its words from the rarest ---

count_lines
job -input "$input" -output "$work/documents" "${line_number_files[@]}" \
  -file "$scratch/stop" -file "$scratch/frequencies" \
  -mapper "$number_lines |
    mr-jaccard order map --doc keyed --words $words --keep-case --stop stop --frequencies frequencies"
total_order -input "$work/documents" -output "$output/documents" -keys -k1,1n

job -input "$work/documents" -output "$work/sample" \
  -mapper "mr-select --names id,words --filter 'id <= $naive_lines'"
fetch "$work/sample" | cut -f 1 | mr-sort -n >"$scratch/ids"

# --- The naive method, on the sample: a document is emitted once for each other document ---

# The default word rule splits a document's list at its commas.
map_flags="$threshold_flag --doc keyed --keep-case --frequencies frequencies"

time_job -input "$work/sample" -output "$work/naive-pairs" -file "$scratch/frequencies" -file "$scratch/ids" \
  -mapper "mr-jaccard naive map $map_flags --ids ids" \
  -reducer "mr-jaccard naive reduce $threshold_flag"
naive_comparisons=$(counter mr-jaccard comparisons) naive_seconds=$job_seconds
total_order -input "$work/naive-pairs" -output "$output/naive-pairs" -keys '-k1,1n -k2,2n'

# --- Prefix filtering, on the sample and on everything: a document is emitted once for each word of its prefix ---

# The plain filter would compare every candidate. This reducer first rules out candidates by size and position.
time_job -input "$work/sample" -output "$work/sample-pairs" -file "$scratch/frequencies" \
  -mapper "mr-jaccard prefix map $map_flags" \
  -reducer "mr-jaccard prefix reduce $threshold_flag"
sample_candidates=$(counter mr-jaccard candidates)
sample_comparisons=$(counter mr-jaccard comparisons) sample_seconds=$job_seconds

fetch "$work/sample-pairs" | mr-sort -k1,1n -k2,2n >"$scratch/sample-pairs"
fetch "$output/naive-pairs" | cmp -s - "$scratch/sample-pairs" ||
  die "the two methods disagree on the first $naive_lines lines"

time_job -input "$work/documents" -output "$work/pairs" -file "$scratch/frequencies" \
  -mapper "mr-jaccard prefix map $map_flags" \
  -reducer "mr-jaccard prefix reduce $threshold_flag"
candidates=$(counter mr-jaccard candidates)
comparisons=$(counter mr-jaccard comparisons) seconds=$job_seconds
total_order -input "$work/pairs" -output "$output/pairs" -keys '-k1,1n -k2,2n'

# --- The cost of each method ---

printf '%s\t%s\n' \
  lines "$lines" \
  documents "$(rows_in "$output/documents")" \
  naive-comparisons "$naive_comparisons" \
  sample-prefix-comparisons "$sample_comparisons" \
  prefix-comparisons "$comparisons" \
  sample-plain-prefix-comparisons "$sample_candidates" \
  plain-prefix-comparisons "$candidates" | store_result "$output/report"

finish stopwords frequencies documents naive-pairs pairs report
sample_lines=$((lines < naive_lines ? lines : naive_lines))
echo
printf '%-12s %12s %12s %8s\n' \
  method lines comparisons seconds \
  naive "$sample_lines" "$naive_comparisons" "$naive_seconds" \
  plain-prefix "$sample_lines" "$sample_candidates" - \
  prefix "$sample_lines" "$sample_comparisons" "$sample_seconds" \
  plain-prefix "$lines" "$candidates" - \
  prefix "$lines" "$comparisons" "$seconds"
