# shellcheck shell=bash
# MapReduce jobs. Each is one call of mr-run, which picks the engine.
# shellcheck disable=SC2154 # start sets scratch, work, reducers, check, _properties and _report_path.

_job_count=0
_work_results=()
_skips_combining='' _records_shuffles='' # see shuffles.sh

# quote WORD...: the words as shell text, for putting a user's value into a command.
quote() {
  local word separator='' escaped="'\\''"
  for word in "$@"; do
    word=${word//\'/$escaped} # Within quotes, versions of bash read this differently.
    printf "%s'%s'" "$separator" "$word"
    separator=' '
  done
}

# job -input PATH... -output DIR [-mapper CMD] [-combiner CMD] [-reducer CMD] [options]
# Commands are bash text. Without -reducer the job is map-only. See docs/writing-pipelines.md.
job() {
  local mapper=cat combiner='' reducer='' result='' reducer_count=$reducers key_fields='' is_checked=$check
  local generic=() streaming=() files='' in_mapper_combiner='' mapper_arguments=''
  _job_count=$((_job_count + 1))
  local job_directory=$scratch/job-$_job_count
  mkdir -p "$job_directory"

  while [ $# -gt 0 ]; do
    case $1 in
      -unchecked) is_checked=''; shift; continue ;;
      -pack-files) generic+=(--pack-files); mapper_arguments=' "$@"'; shift; continue ;;
      -split-size) generic+=(--split-size "$2") ;;
      -input) _add_input "$2" ;;
      -output) result=$2 ;;
      -mapper) mapper=$2 ;;
      -in-mapper-combiner) in_mapper_combiner=$2 ;;
      -combiner) combiner=$2 ;;
      -reducer) reducer=$2 ;;
      -reducers) reducer_count=$2; generic+=(--fixed-reducers) ;;
      -key-fields) key_fields=$2 ;;
      -partition-by)
        generic+=(-D "mapreduce.partition.keypartitioner.options=$2")
        streaming+=(-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner)
        ;;
      -sort-by)
        generic+=(-D "mapreduce.partition.keycomparator.options=$2")
        generic+=(-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator)
        ;;
      -file) _ship_file "$2" ;;
      -side) fetch "${2%#*}" >"$job_directory/${2##*#}" || die "cannot read ${2%#*}"; _ship_file "$job_directory/${2##*#}" ;;
      -D) generic+=(-D "$2") ;;
      *) streaming+=("$1" "$2") ;;
    esac
    shift 2
  done

  mapper=$mapper$mapper_arguments
  _append_in_mapper_combiner
  _add_command mapper "$mapper"
  if [ -z "$reducer" ]; then
    reducer_count=0
    generic+=(-D stream.map.output=keyonlytext)
  else
    _add_reduce_side
  fi
  if [ -n "$files" ]; then generic+=(-files "$files"); fi
  # A local task inherits the variable. On Hadoop, a task's memory is its container's.
  if [ -n "$_hadoop" ] && [ -n "${MR_FLAG_NAMES-}" ]; then
    streaming+=(-cmdenv "MR_FLAG_NAMES=$MR_FLAG_NAMES,mem=mapreduce.map/reduce.memory.mb")
  fi
  if [ -n "$_report_path" ]; then generic+=(--report-data "$scratch/report.jsonl"); fi
  if [[ $result == "$work"/* ]]; then _work_results+=("$result"); fi
  _record_output "$result"
  _run_job "$result" ${is_checked:+--check} "${generic[@]}" "${streaming[@]}" -numReduceTasks "$reducer_count"
  if [ -n "$_records_shuffles" ] && [ -n "$reducer" ]; then _record_shuffle "$result"; fi
}

# The next five functions work on the variables of job, their caller. total_order calls the first too.

_append_in_mapper_combiner() {
  [ -n "$in_mapper_combiner" ] && [ -z "$_skips_combining" ] || return 0
  case $mapper in
    '' | cat) mapper=$in_mapper_combiner ;;
    *) mapper="{ $mapper"$'\n'"} | { $in_mapper_combiner"$'\n}' ;;
  esac
}

_add_input() {
  _set_input_pattern "$1"
  streaming+=(-input "$_pattern")
  if [[ $1 == "$output"/* ]]; then return; fi
  if [ -n "$_decodes_utf16" ]; then
    generic+=(--utf16 decode)
  elif [ "$1" != "$input" ]; then # start has checked $input
    _refuse_utf16 "$1"
  fi
}

# _ship_file FILE[#NAME]
_ship_file() {
  local path=$1 alias=''
  if [[ $path == *'#'* && ! -e $path ]]; then alias="#${path##*#}" path=${path%#*}; fi
  [[ $path == /* ]] || path=$PWD/$path
  path=${path//\%/%25}
  path=${path//,/%2C}
  path=${path//$'\n'/%0A}
  path=${path//$'\r'/%0D}
  path=${path//$'\t'/%09}
  files=${files:+$files,}${path//\#/%23}$alias
}

# _add_command ROLE TEXT: Streaming has no shell, so a command with shell syntax is shipped as a script.
_add_command() {
  local plain_words_pattern='^[A-Za-z0-9_./-]+( [A-Za-z0-9_./=:,@%+ -]*)?$'
  if [[ $2 =~ $plain_words_pattern ]]; then
    streaming+=("-$1" "$2")
  else
    printf 'set -eo pipefail\n%s\n' "$2" >"$job_directory/$1.bash"
    _ship_file "$job_directory/$1.bash"
    streaming+=("-$1" "bash $1.bash")
  fi
}

_add_reduce_side() {
  _add_command reducer "$reducer"
  generic+=(-D "stream.num.map.output.key.fields=${key_fields:-1}")
  if [ -n "$combiner" ]; then
    # Hadoop splits a combiner's lines by the reducer's rules, so these must keep the whole key and the value.
    _add_command combiner "$combiner"
    generic+=(-D "stream.num.reduce.output.key.fields=${key_fields:-1}")
  elif [ "$reducer" != aggregate ]; then
    generic+=(-D stream.reduce.output=keyonlytext)
  fi
}

# _run_job DIR ARGUMENT...
_run_job() {
  local result=$1 name=${1#"$output"/} status=0
  shift
  if [ -t 2 ]; then printf '%s: job %s: %s\n' "$_script" "$_job_count" "$name" >&2; fi
  (
    if [ -n "$_jobs_run_in_scratch" ]; then mkdir "$scratch/job-$_job_count.run" && cd "$_" || exit; fi
    sh -c 'echo "$PPID"' >"$scratch/running" # bash 3.2 has no BASHPID
    exec mr-run --quiet --counters "$scratch/counters" -D "mapreduce.job.name=$_script $name" \
      ${_properties[@]+"${_properties[@]}"} "$@" -output "$result"
  ) </dev/null 19>&- || status=$? # 19 is the watchdog's pipe.
  : >"$scratch/running"
  [ "$status" -eq 0 ] || die "job $name failed"
  case " $* " in
    *' -numReduceTasks 0 ') _record_row_count "$result" "$(counter 'Map-Reduce Framework' 'Map output records')" ;;
    *) _record_row_count "$result" "$(counter 'Map-Reduce Framework' 'Reduce output records')" ;;
  esac
}

# time_job OPTION...: runs job, and sets $job_seconds to its wall time.
time_job() {
  local TIMEFORMAT=%2R
  { time job "$@" 2>&3; } 3>&2 2>"$scratch/seconds"
  # shellcheck disable=SC2034 # The pipeline reads it.
  job_seconds=$(<"$scratch/seconds")
}

# _stop_job: a signal that is sent to the script alone does not reach its job.
_stop_job() {
  if [ -s "$scratch/running" ]; then kill "$(<"$scratch/running")" 2>/dev/null || true; fi
}

# counter GROUP NAME: a counter of the last job; 0 if no task touched it.
counter() {
  local group name value
  while IFS=$'\t' read -r group name value; do
    if [ "$group" = "$1" ] && [ "$name" = "$2" ]; then printf '%s\n' "$value"; return; fi
  done <"$scratch/counters"
  echo 0
}

_record_row_count() { printf '%s\0%s\0' "$1" "$2" >>"$scratch/row-counts"; }

# rows_in DIR: how many rows a job or store_result wrote there; nothing for any other path.
rows_in() {
  local path rows found=''
  [ -f "$scratch/row-counts" ] || return 0
  while IFS= read -r -d '' path && IFS= read -r -d '' rows; do
    if [ "$path" = "$1" ]; then found=$rows; fi
  done <"$scratch/row-counts"
  printf '%s' "$found"
}

# total_order -input PATH... -output DIR -keys '-k2,2nr -k1,1' [-group N] [-mapper CMD] [-reducer CMD] [options of job]
# Sorts rows across all reducers, so that the parts, end to end, are in mr-sort's order.
# A first job samples the rows; the second tags each row with a token that hashes to its range's reducer.
total_order() {
  local keys='' mapper='' in_mapper_combiner='' mapper_prefix='' reducer_suffix='' result='' reducer_count=$reducers
  local shared=() ranges=() tag='mr-partition map'
  while [ $# -gt 0 ]; do
    case $1 in
      -keys) keys="$keys $2" ;;
      -group) keys="$keys --group $2" ;;
      -mapper) mapper=$2 ;;
      -in-mapper-combiner) in_mapper_combiner=$2 ;;
      -reducer) reducer_suffix=" | { $2"$'\n}' ;;
      -output) result=$2 ;;
      -reducers) reducer_count=$2 ;;
      *) shared+=("$1" "$2") ;;
    esac
    shift 2
  done
  _append_in_mapper_combiner
  if [ -n "$mapper" ]; then mapper_prefix="{ $mapper"$'\n} | '; fi

  if [ "$reducer_count" -gt 1 ]; then
    local sample=$work/sample-$_job_count splitters=$scratch/splitters-$_job_count
    job "${shared[@]}" -output "$sample" -unchecked -mapper "${mapper_prefix}mr-partition sample -n $reducer_count$keys"
    fetch "$sample" | mr-partition splitters -n "$reducer_count" >"$splitters" || die "cannot read $sample"
    ranges=(-file "$splitters#splitters")
    tag="$tag --splitters splitters"
  fi
  job "${shared[@]}" ${ranges[@]+"${ranges[@]}"} -output "$result" -reducers "$reducer_count" \
    -mapper "$mapper_prefix$tag -n $reducer_count$keys" -reducer "mr-partition reduce$reducer_suffix" \
    -key-fields 1000000 -partition-by -k1,1
}
