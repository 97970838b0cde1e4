# shellcheck shell=bash
# The parts of bagofwords.sh that concern a whole file, and so fit in no job.
# shellcheck disable=SC2154 # bagofwords.sh sets vocab, and start sets input and scratch.

# read_vocabulary: writes the rows "number word" to $scratch/vocabulary.tsv, and sets $word_count.
read_vocabulary() {
  # Empty rows are dropped first, so that they take no number.
  fetch "$vocab" | mr-select --cr newline --trim --skip-empty >"$scratch/words" || die "cannot read $vocab"
  mr-select --number -f 1 "$scratch/words" >"$scratch/vocabulary.tsv"
  word_count=$(($(wc -l <"$scratch/vocabulary.tsv")))
  if [ "$word_count" -gt 0 ] && ! LC_ALL=C grep -qvE $'^[0-9]+[ \t,;]+[^ \t,;]' "$scratch/words"; then
    die "every line of $vocab starts with a number; give the words alone, in the order of their numbers"
  fi
  if LC_ALL=C grep -q $'\t$' "$scratch/vocabulary.tsv"; then
    die "a line of $vocab starts with a TAB; give the words alone, in the order of their numbers"
  fi
}

# print_word_numbers: prints the numbers of the words on stdin. mr-join would take the word \N as a missing key.
print_word_numbers() {
  LC_ALL=C awk -F '\t' '!is_vocabulary { words[$0]; next } $2 in words { print $1 }' \
    - is_vocabulary=1 "$scratch/vocabulary.tsv"
}

# read_input_totals: sets $file_count and, if the input starts with its three totals, $expected_row_count.
# Those totals detect a shifted or unrelated vocabulary, and a truncated input.
read_input_totals() {
  local line totals=() total_pattern=$'^0*([0-9]+)[ \t,;]*$'
  file_count=$(($(list_paths "$input" | LC_ALL=C tr -cd '\0' | wc -c)))
  first_rows 20 "$input" | mr-select --cr newline --trim --skip-empty >"$scratch/head" 2>/dev/null || true
  while IFS= read -r line && [[ $line =~ $total_pattern ]]; do totals+=("${BASH_REMATCH[1]}"); done <"$scratch/head"
  expected_row_count=''
  [ "${#totals[@]}" -ge 3 ] || return 0
  [ "${totals[1]}" = "$word_count" ] || die "$input is for ${totals[1]} words, but $vocab has $word_count;" \
    "drop any title or header from it, or check -vocab"
  if [ "$file_count" -eq 1 ]; then expected_row_count=${totals[2]}; fi
}

# check_row_count COUNT: COUNT is the number of rows that the input has.
check_row_count() {
  [ "${expected_row_count:-$1}" = "$1" ] || die "$input should have $expected_row_count rows, but has $1;" \
    "copy it again or, if it is meant to be a part, drop its three totals"
}

# check_posting_count INDEX COUNT: the index merges rows of the same document and word, which the jobs would not.
check_posting_count() {
  local posting_count
  posting_count=$(mr-index info "$1" | mr-select -f 2 --where 1=postings)
  [ "$posting_count" = "$2" ] || die "$(($2 - posting_count)) rows repeat a document's word;" \
    "sum their counts with mr-groupsum -k 1,2 -a sum:3, or look for a word that is twice in $vocab"
}
