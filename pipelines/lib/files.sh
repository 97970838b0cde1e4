# shellcheck shell=bash
# Files on the engine's file system: the local one, or Hadoop's default file system.

_hadoop=''
_default_is_local=yes
_jobs_run_in_scratch=''
_decodes_utf16=''
_recursive=(-D mapreduce.input.fileinputformat.input.dir.recursive=true)

_find_file_system() {
  case ${MR_ENGINE:-local} in
    local) return ;;
    hadoop) ;;
    *) usage_error "MR_ENGINE must be local or hadoop, not '$MR_ENGINE'" ;;
  esac
  _hadoop=$(command -v hadoop) || _hadoop=${HADOOP_HOME-}/bin/hadoop
  [ -x "$_hadoop" ] || die "MR_ENGINE=hadoop, but hadoop is not on PATH; add it, or set HADOOP_HOME"
  local report
  report=$(_hadoop_fs -df) || die "Hadoop's file system is not reachable"
  case $report in
    # Hadoop's local mode runs tasks in the current directory, where a user's file would hide a shipped one.
    *$'\n'file:*) _jobs_run_in_scratch=yes ;;
    *) _default_is_local='' ;;
  esac
}

# shellcheck disable=SC2154 # options.sh sets _properties.
_hadoop_fs() { "$_hadoop" fs ${_properties[@]+"${_properties[@]}"} "$@"; }

_has_scheme() {
  local uri='^[A-Za-z][A-Za-z0-9+.-]*:/'
  [[ $1 =~ $uri ]]
}

_is_relative() { [[ $1 != /* ]] && ! _has_scheme "$1"; }

_is_local() {
  if _has_scheme "$1"; then
    [[ $1 == file:* ]] && return
    [ -n "$_hadoop" ] || die "$1 is not on this machine; set MR_ENGINE=hadoop"
    return 1
  fi
  [ -n "$_default_is_local" ]
}

# The next three functions set $_pattern, as a command substitution would drop a path's trailing line feeds.

# _set_pattern PATH: the glob that matches PATH alone.
_set_pattern() {
  _pattern=$1
  case $1 in
    *[][*?{}\\]*)
      _pattern=$(printf '%s.\n' "$1" | LC_ALL=C sed 's/[][*?{}\\]/\\&/g')
      _pattern=${_pattern%.}
      ;;
  esac
}

# _set_literal_input PATH: the same for -input, where a bare comma would make a list.
_set_literal_input() {
  _set_pattern "$1"
  case $1 in
    *,*)
      _pattern=$(printf '%s.\n' "$_pattern" | LC_ALL=C sed 's/,/{\\,}/g')
      _pattern=${_pattern%.}
      ;;
  esac
}

# _set_input_pattern PATH: a path under $output, or one that exists as written, is literal; any other may be a glob.
# shellcheck disable=SC2154 # options.sh sets output.
_set_input_pattern() {
  if [[ $1 == "$output"/* ]]; then
    _set_literal_input "$output"
    _pattern=$_pattern/${1#"$output"/}
  elif _is_local "$1" && [ -e "${1#file:}" ]; then
    _set_literal_input "$1"
  else
    _pattern=$1
  fi
}

# _show_input --list|--cat PATH [FLAG...]: of the user's properties, only those that select files apply.
_show_input() {
  local property selection_properties=()
  for property in ${_properties[@]+"${_properties[@]}"}; do
    case $property in *.input.dir.*=*) selection_properties+=(-D "$property") ;; esac
  done
  _set_input_pattern "$2"
  mr-run ${selection_properties[@]+"${selection_properties[@]}"} "$1" "${@:3}" -input "$_pattern"
}

# _configure_utf16: the local engine decodes UTF-16, unless the tasks are told of another encoding. Hadoop cannot.
# shellcheck disable=SC2154 # options.sh sets input.
_configure_utf16() {
  case ${encoding-} in
    [Uu][Tt][Ff]16* | [Uu][Tt][Ff][-_]16*)
      usage_error "UTF-16 needs no -encoding if it starts with a BOM; if not, convert it with iconv -f $encoding -t UTF-8"
      ;;
  esac
  if [ -z "$_hadoop${encoding-}" ]; then _decodes_utf16=yes; else _refuse_utf16 "$input"; fi
}

# _refuse_utf16 PATH: on a cluster, where each read starts a JVM, it checks only the first file.
_refuse_utf16() {
  if _is_local "$1"; then
    _show_input --list "$1" --utf16 refuse "${_recursive[@]}" >/dev/null || die "cannot read $1"
  elif _has_utf16_bom < <(first_rows 1 "$1"); then
    die "$1 is UTF-16, which Hadoop reads as bytes; convert it with iconv -f UTF-16 -t UTF-8"
  fi
}

_has_utf16_bom() {
  local bom_pattern='^ *(ff +fe|fe +ff)'
  [[ $(od -A n -t x1 -N 2) =~ $bom_pattern ]]
}

# _is_compressed PATH: tests for a suffix that the tools decompress. The subshell confines nocasematch.
_is_compressed() (
  shopt -s nocasematch
  case $1 in
    *.gz | *.zst | *.bz2 | *.xz | *.deflate | *.lz4 | *.snappy) true ;;
    *) false ;;
  esac
)

# exists PATH
exists() {
  if _is_local "$1"; then [ -e "${1#file:}" ]; else _set_pattern "$1" && _hadoop_fs -test -e "$_pattern"; fi
}

# list_files PATH: prints "bytes TAB path" for each file that a job with -input PATH reads, by path.
# A local path is printed in full, and may be followed by flags for mr-run.
list_files() {
  if _is_local "$1"; then
    _show_input --list "$@"
  else
    local recursive_flag=''
    _set_input_pattern "$1"
    case " ${_properties[*]-} " in *.input.dir.recursive=true' '*) recursive_flag=-R ;; esac
    # A line of -ls is seven columns and then the path, which may hold blanks. A directory comes just before its files.
    _hadoop_fs -ls $recursive_flag "$_pattern" | awk '
      { path = $0; for (i = 0; i < 7; i++) sub(/^[^ ]+ +/, "", path) }
      hidden != "" && index(path, hidden) == 1 { next }
      path ~ /(^|\/)[_.][^\/]*$/ { hidden = path "/"; next }
      /^-/ { print $5 "\t" path }'
  fi
}

# A line of list_files that does not start like this continues a path that has a line feed in it.
_listing_entry=$'^[0-9]+\t'

# list_paths PATH [FLAG...]: prints the paths of list_files, each followed by NUL.
list_paths() {
  list_files "$@" | {
    local line separator=''
    while IFS= read -r line; do
      if [[ $line =~ $_listing_entry ]]; then
        printf '%b%s' "$separator" "${line#*$'\t'}"
      else
        printf '\n%s' "$line"
      fi
      separator='\0'
    done
    printf '%b' "$separator"
  }
}

# size PATH: the bytes in a file or a result.
size() {
  list_files "$1" | LC_ALL=C awk -v "entry=$_listing_entry" '$0 ~ entry { bytes += $1 } END { printf "%.0f\n", bytes }'
}

# fetch PATH: prints a file, or a result's parts in order, decompressed and decoded from UTF-16.
# Use it for data that is small enough to pass through one machine.
# shellcheck disable=SC2154 # start sets output.
fetch() {
  if _is_local "$1"; then
    # A single uncompressed file may be binary.
    if [ -f "${1#file:}" ] && ! _is_compressed "$1" && ! _has_utf16_bom <"${1#file:}"; then
      cat <"${1#file:}"
    else
      _show_input --cat "$1" --utf16 decode
    fi
    return
  fi
  local listing path patterns=()
  listing=$(list_files "$1") || return
  [ -n "$listing" ] || return 0
  while IFS=$'\t' read -r _ path; do _set_pattern "$path" && patterns+=("$_pattern"); done <<<"$listing"
  if [ ${#patterns[@]} -eq 1 ] || [[ $1 == "$output"/* ]]; then
    _hadoop_fs -text "${patterns[@]}"
  else
    # A user's file may lack its last line feed.
    for path in "${patterns[@]}"; do _hadoop_fs -text "$path" | awk 1 || return; done
  fi
}

# first_rows N PATH: the first N rows of a file or a result, which may be large.
first_rows() {
  # Closing the pipe early makes the reader fail with an error.
  { fetch "$2" 2>/dev/null || true; } | head -n "$1"
}

# store PATH: writes stdin to a new file.
store() {
  local parent=.
  if [[ $1 == */* ]]; then parent=${1%/*}/; fi
  _record_output "$1"
  if _is_local "$1"; then
    mkdir -p "${parent#file:}" && (set -C && cat >"${1#file:}")
  else
    _set_pattern "$parent" && _hadoop_fs -mkdir -p "$_pattern" </dev/null &&
      _set_pattern "$1" && _hadoop_fs -put - "$_pattern"
  fi
}

# store_result DIR: makes stdin a result of one part, as a job would have written it.
store_result() {
  # shellcheck disable=SC2154 # start sets scratch.
  local rows=$scratch/stored-rows
  cat >"$rows" && store "$1/part-00000" <"$rows" || return
  _set_pattern "$1/_SUCCESS"
  if _is_local "$1"; then : >"${1#file:}/_SUCCESS"; else _hadoop_fs -touchz "$_pattern"; fi &&
    _record_row_count "$1" "$(($(wc -l <"$rows")))"
}

# remove PATH...: deletes files or results that the pipeline made.
remove() {
  local path patterns=()
  for path in "$@"; do
    [[ $path == "$output"/* ]] || die "will not remove $path, which is outside $output"
    if _is_local "$path"; then rm -rf "${path#file:}"; else _set_pattern "$path" && patterns+=("$_pattern"); fi
  done
  [ ${#patterns[@]} -eq 0 ] || _hadoop_fs -rm -r -f -skipTrash "${patterns[@]}" >/dev/null
}
