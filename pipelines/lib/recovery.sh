# shellcheck shell=bash
# Rerunning after a failure or kill -9. Until a run succeeds, a local $output holds the journal _incomplete:
# the run's host, pid and $scratch, and then the name of each entry that it creates, all NUL-terminated.
# shellcheck disable=SC2154 # start sets scratch, input and output, and files.sh _recursive.

_journal=''

# _choose_journal: there is none if $output is in the -input directory, as creating it early would make it input.
_choose_journal() {
  _is_local "$output" || return 0
  local ancestor=${output#file:}
  until [ -d "$ancestor" ]; do
    if [[ $ancestor == */* ]]; then ancestor=${ancestor%/*}; else ancestor=.; fi
  done
  [ "$ancestor" -ef "${input#file:}" ] || _journal=${output#file:}/_incomplete
}

# _record_output PATH: call it before creating PATH.
_record_output() {
  if [ -z "$_journal" ] || [[ $1 != "$output"/* ]]; then return; fi
  if [ ! -e "$scratch/has-journal" ]; then # A variable would be lost in a subshell.
    mkdir -p "${output#file:}"
    (set -C && printf '%s\0' "$HOSTNAME" "$$" "$scratch" >"$_journal") || die "another run is writing to $output"
    : >"$scratch/has-journal"
  fi
  local name=${1#"$output"/}
  printf '%s\0' "${name%%/*}" >>"$_journal"
}

_mark_complete() {
  if [ -e "$scratch/has-journal" ]; then rm -f "$_journal"; fi
}

_is_running() { kill -0 "$1" 2>/dev/null || [ -d "/proc/$1" ] || ps -p "$1" >/dev/null 2>&1; }

# _reclaim_output: removes $output if all of it is from an incomplete run that has ended, and none of it is input.
_reclaim_output() {
  local directory=${output#file:} field fields=() entry
  [ -f "$_journal" ] && [ -O "$_journal" ] || return 1
  while IFS= read -r -d '' field; do fields+=("$field"); done <"$_journal"
  [ "${#fields[@]}" -ge 3 ] && [ "${fields[0]}" = "$HOSTNAME" ] || return 1
  if [ "${fields[1]}" != "$$" ] && _is_running "${fields[1]}"; then
    die "process ${fields[1]} is still writing to $output; wait for it, or choose another -output"
  fi
  _wait_for_job "${fields[2]}" || return 1

  local known_names
  known_names=$(printf '/%s' _incomplete "${fields[@]:3}" '')
  while IFS= read -r -d '' entry; do
    [[ $known_names == */"${entry##*/}"/* ]] || return 1
  done < <(find "$directory/" -mindepth 1 -maxdepth 1 -print0)
  [ ! -L "$directory" ] && ! _contains_input "$directory" && rm -rf "$directory"
}

_contains_input() {
  local name directory paths
  directory=$(cd "$1" && pwd -P)
  for name in "${_path_options[@]}"; do
    if [ -z "${!name}" ] || ! _is_local "${!name}"; then continue; fi
    paths=$(list_paths "${!name}" "${_recursive[@]}" | xargs -0 readlink -f) || return 0
    [[ $paths != *"$directory"[/$'\n']* ]] || return 0
  done
  return 1
}

# _wait_for_job SCRATCH: waits up to 10 seconds for the job of the run with that $scratch to exit.
_wait_for_job() {
  local pid attempt
  pid=$(cat "$1/running" 2>/dev/null) || return 0
  for ((attempt = 0; attempt < 200; attempt++)); do
    if [ -z "$pid" ] || ! _is_running "$pid" || grep -qs '^State:.Z' "/proc/$pid/status"; then return 0; fi
    sleep 0.05
  done
  return 1
}

# _start_watchdog: kill -9 runs no trap, so another process cleans up when the script's end of a pipe closes.
# It is a grandchild, which the script's own "wait" ignores.
_start_watchdog() {
  exec 19> >(
    exec >/dev/null 2>&1
    (
      read -r || true
      [ -d "$scratch" ] || exit 0
      _stop_job
      _wait_for_job "$scratch" && rm -rf "$scratch"
    ) <&0 &
  )
}

_clean_up() {
  local status=$?
  # After a signal during a job, the status can be 0.
  if [ "$status" -eq 0 ] && [ ! -s "$scratch/running" ]; then _mark_complete; fi
  _stop_job
  _wait_for_job "$scratch" || true
  local is_reported=yes
  _write_report || is_reported=''
  rm -rf "$scratch"
  if [ -z "$is_reported" ] && [ "$status" -eq 0 ]; then exit 1; fi
}
