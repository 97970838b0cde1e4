# shellcheck shell=bash
# For pipelines that report their shuffle volume. Source it after lib.sh.
# shellcheck disable=SC2154,SC2034 # start sets scratch, and jobs.sh reads _records_shuffles.

_add_option no-combine _skips_combining flag 'shuffle every row instead of combining in the mappers, for comparison'
_records_shuffles=yes

# _record_shuffle DIR: job calls it after each job that has reducers.
_record_shuffle() {
  local group='Map-Reduce Framework'
  _print_shuffle "${1##*/}" "$(counter "$group" 'Map input records')" "$(counter "$group" 'Map output records')" \
    >>"$scratch/shuffles"
}

_print_shuffle() { printf '%-22s %12s %14s\n' "$@"; }

# print_shuffles: prints the number of rows that each such job has read and shuffled.
print_shuffles() {
  _print_shuffle job 'rows read' 'rows shuffled'
  cat "$scratch/shuffles"
  echo
}
