# shellcheck shell=bash
# The header of bank.sh's input.
# shellcheck disable=SC2154 # bank.sh sets skip, and start sets input and scratch.

# read_header: copies the input's first lines to $scratch/head.txt, and sets $format_flags to those that mr-select
# needs for them. It fails unless the header names the five fields.
read_header() {
  first_rows $((skip + 50)) "$input" >"$scratch/head.txt"
  [ -s "$scratch/head.txt" ] || die "$input has no rows"
  format_flags="--cr newline --skip-empty --skip $skip"
  if _has_client_fields; then
    format_flags="$format_flags --unquote" # A spreadsheet quotes a TSV's fields too, but an unpaired quote is text.
    return
  fi
  format_flags="$format_flags --csv"
  _has_client_fields ||
    die "$input: $(sed -n '1 { s/^mr-select: \(-f: \)\{0,1\}//; s/^stdin:/line /; p; }' "$scratch/error")"
}

_has_client_fields() {
  # shellcheck disable=SC2086 # format_flags is several words.
  mr-select $format_flags -H -f job,marital,education,balance,loan --skip-bad \
    <"$scratch/head.txt" >/dev/null 2>"$scratch/error"
}
