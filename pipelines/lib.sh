# shellcheck shell=bash
# What every pipeline sources. docs/writing-pipelines.md describes the functions; wordcount.sh is a minimal example.
# All of it runs on bash 3.2, where an empty array counts as unset: hence ${list[@]+"${list[@]}"}.
set -euo pipefail
unset CDPATH # With it, cd prints the directory, and may pick another.

_pipelines=$(readlink -f "${BASH_SOURCE[0]}")
_pipelines=${_pipelines%/*}
library=$_pipelines/lib
_script=${0##*/}

# shellcheck source=pipelines/lib/options.sh
source "$library/options.sh"
# shellcheck source=pipelines/lib/files.sh
source "$library/files.sh"
# shellcheck source=pipelines/lib/jobs.sh
source "$library/jobs.sh"
# shellcheck source=pipelines/lib/inputs.sh
source "$library/inputs.sh"
# shellcheck source=pipelines/lib/recovery.sh
source "$library/recovery.sh"
# shellcheck source=pipelines/lib/report.sh
source "$library/report.sh"

# die MESSAGE...: stops the pipeline.
die() {
  printf '%s: %s\n' "$_script" "$*" >&2
  exit 1
}

# start "$@": reads the command line and checks the paths. It sets $work, a directory for intermediate
# results on the engine's file system, and $scratch, a directory on this machine.
start() {
  _parse_options "$@"
  _find_tools
  _find_file_system
  _export_flag_names
  _check_paths
  _check_report_path
  _configure_utf16
  work=$output/_work
  scratch=$(mktemp -d -- "${TMPDIR:-$(_get_default_temp_directory)}/mrkit.XXXXXX")
  trap _clean_up EXIT
  scratch=$(cd -- "$scratch" && pwd)
  _start_watchdog
}

# _get_default_temp_directory: the rule of the tools' --tmp, which prefers a disk to a /tmp that is in RAM.
_get_default_temp_directory() {
  if _is_in_ram /tmp && ! _is_in_ram /var/tmp && [ -w /var/tmp ]; then echo /var/tmp; else echo /tmp; fi
}

_is_in_ram() { [[ $(stat -f -c %T "$1" 2>/dev/null) =~ ^(tmpfs|ramfs)$ ]]; }

# _find_tools: the tools installed with the pipelines take precedence over others, whose version may differ.
_find_tools() {
  local bin
  [ -z "${MR_BIN-}" ] || [ -x "$MR_BIN/mr-run" ] || die "MR_BIN, $MR_BIN, has no mr-run; name the directory of the tools, or unset it"
  # Copied together with the tools, in a checkout, or installed.
  for bin in ${MR_BIN:+"$MR_BIN"} "$_pipelines/bin" "${_pipelines%/*}/bin" "${_pipelines%/share/mrkit/pipelines}/bin"; do
    if [ -x "$bin/mr-run" ]; then
      [ "$bin/mr-run" -ef "$(command -v mr-run)" ] || PATH=$(cd "$bin" && pwd):$PATH
      return
    fi
  done
  command -v mr-run >/dev/null || die "mr-run is neither in ${_pipelines%/*}/bin nor on PATH; run make"
}

_check_paths() {
  local name
  for name in "${_path_options[@]}" output; do
    if [ -n "${!name}" ] && [ -n "$_jobs_run_in_scratch" ] && _is_relative "${!name}"; then
      _assign "$name" "$PWD/${!name}"
    fi
  done
  for name in "${_path_options[@]}"; do
    case ${!name} in
      '' | *[*?[\{,]*) ;; # The job that reads a pattern or a list checks it.
      *) if _is_local "${!name}" && ! exists "${!name}"; then die "-${name//_/-} ${!name}: no such file or directory"; fi ;;
    esac
  done
  output=${output%/}
  _choose_journal
  if exists "${output:-/}"; then
    _reclaim_output || die "$output already exists; remove it or choose another -output"
  fi
}

# is_work_kept: tests for -keep.
# shellcheck disable=SC2154 # options.sh sets _keeps_work.
is_work_kept() { [ -n "$_keeps_work" ]; }

# finish RESULT...: checks the guarded inputs, removes $work, and prints a preview of each $output/RESULT.
# With -keep, $work stays, and the previews of its jobs come first.
finish() {
  local result
  _check_guarded_inputs "$@"
  is_work_kept || remove "$work"
  _mark_complete
  if is_work_kept; then
    for result in ${_work_results[@]+"${_work_results[@]}"}; do
      if exists "$result"; then _print_preview "$result"; fi
    done
  fi
  for result in "$@"; do _print_preview "$output/$result"; done
}

# _print_preview PATH: prints the size and, if a job or store_result wrote it, the first rows.
_print_preview() {
  local row_count byte_count
  byte_count=$(size "$1")
  row_count=$(rows_in "$1")
  if [ -z "$row_count" ]; then
    printf '%s: %s bytes\n' "$1" "$byte_count"
    return
  fi
  printf '%s: %s rows, %s bytes\n' "$1" "$row_count" "$byte_count"
  first_rows 5 "$1" | awk '{ print "  " (length($0) > 160 ? substr($0, 1, 160) "..." : $0) }'
}
