#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"

about 'Weighs each word of each file in a directory by TF-IDF. Result "tfidf": word, file, score.'
jobs='' assignment_format='' docs='' scheme=basic words=unicode min_df='' max_df='' top='' encoding='' skip_bad=''
option jobs '3|4' 'with 3, the third reducer scores (default: 3, or 4 with -keep); -top and -scheme sklearn take 4'
option assignment-format flag 'also write "assignment": rows of word;file TAB n;N;m. It takes 4 jobs and one more'
option docs count 'the number of documents, D, if not the number of files'
option scheme 'basic|sklearn|bm25' 'the score'
option words 'unicode|bespin|alnum|space' 'what a word is'
option min-df text 'drop words in fewer files than this: a count, or a percentage such as 1%'
option max-df text 'drop words in more files than this'
option top count "keep each file's N highest-scoring words"
option encoding text "the files' encoding, such as latin1, if not UTF-8"
option skip-bad flag 'drop lines that are not valid text'
adapt_hints
start "$@"

flags=(--scheme "$scheme" ${min_df:+"--min-df=$min_df"} ${max_df:+"--max-df=$max_df"} ${top:+"--top=$top"})
read_flags=(--words "$words" ${encoding:+"--encoding=$encoding"} ${skip_bad:+--skip-bad})
# A run on empty input validates these flags before the first job.
error_message=$(mr-tfidf "${flags[@]}" "${read_flags[@]}" 2>&1 </dev/null | sed 's/^mr-tfidf: //; 1!d') ||
  usage_error "$error_message"

# A score that depends on the file's other scores needs a shuffle by file.
needs_ranking=''
if [ -n "$top" ] || [ "$scheme" = sklearn ]; then needs_ranking=yes; fi
if is_work_kept; then jobs=${jobs:-4}; fi
if [ -n "$needs_ranking$assignment_format" ]; then jobs=4; fi

# A task knows its file by a full path.
input_directory=$input
if [ "${MR_ENGINE:-local}" = local ] && [[ $input != /* && $input != file:* ]]; then input_directory=$PWD/$input; fi

# Job 1: n, the times that a word is in a file. Every file is read, even an empty one, so the mappers count D too.
job -input "$input" -output "$work/counts" -key-fields 2 \
  -pack-files -D mapreduce.input.fileinputformat.input.dir.recursive=true \
  -mapper "mr-tfidf count map --doc file --from text $(quote "${read_flags[@]}" --below "$input_directory")" \
  -combiner 'mr-tfidf count combine' \
  -reducer 'mr-tfidf count reduce'
file_count=$(counter mr-tfidf documents)
[ "$file_count" -gt 0 ] || die "-input $input has no files"
[ "${docs:=$file_count}" -ge "$file_count" ] ||
  die "-docs is $docs, but the input has $file_count files; increase it, or omit it"
score_flags=$(quote "${flags[@]}" --docs "$docs" --total-words "$(counter mr-tfidf words)")

# Job 2: N, the words in the file. From here on a secondary sort brings a group's total to the reducer before the
# group's rows, as the second field of its key is empty.
job -input "$work/counts" -output "$work/lengths" -key-fields 2 -partition-by -k1,1 \
  -mapper 'mr-tfidf length map' \
  -combiner 'mr-tfidf length combine' \
  -reducer 'mr-tfidf length reduce'

if [ "$jobs" != 4 ]; then
  # Job 3 of 3: m, the files that contain the word, and the score.
  job -input "$work/lengths" -output "$output/tfidf" -key-fields 2 -partition-by -k1,1 \
    -mapper 'mr-tfidf spread map' \
    -combiner 'mr-tfidf spread combine' \
    -reducer "mr-tfidf score reduce $score_flags"
  finish tfidf
  exit
fi

# Job 3 of 4: m alone.
job -input "$work/lengths" -output "$work/spreads" -key-fields 2 -partition-by -k1,1 \
  -mapper 'mr-tfidf spread map' \
  -combiner 'mr-tfidf spread combine' \
  -reducer 'mr-tfidf spread reduce'

if [ -z "$needs_ranking" ]; then
  # Job 4: the formula, with no shuffle.
  job -input "$work/spreads" -output "$output/tfidf" \
    -mapper "mr-tfidf score map $score_flags"
else
  # Job 4: the scores grouped by file, to normalize and rank them.
  job -input "$work/spreads" -output "$output/tfidf" -key-fields 2 -partition-by -k1,1 \
    -mapper "mr-tfidf rank map $score_flags" \
    -combiner 'mr-tfidf rank combine' \
    -reducer "mr-tfidf rank reduce $score_flags"
fi

if [ -n "$assignment_format" ]; then
  job -input "$work/spreads" -output "$output/assignment" -file "$library/tfidf/assignment-format.awk" \
    -mapper 'LC_ALL=C awk -f assignment-format.awk'
fi
finish ${assignment_format:+assignment} tfidf
