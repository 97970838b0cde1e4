# shellcheck shell=bash
# A pipeline's command line. Option -some-name is stored in $some_name, whose initial value is the default.

_about=''
_option_names=()
_option_variables=()
_option_kinds=()
_option_help=()
_required_options=()
_path_options=()
_paths_given=''
_adapts_hints=''
_flag_overrides=''
_properties=()

# _assign VARIABLE VALUE: the name is the script's own. bash 3.2's printf -v mishandles an empty value.
_assign() { eval "$1=\$2"; }

# about TEXT: sets the description that -help prints.
about() { _about=$1; }

# option NAME KIND HELP: KIND is text, path (on the engine's file system), count (from 1),
# whole (from 0), number, flag (empty, or "yes" when given) or a choice such as 'pairs|stripes'.
option() { _add_option "$1" "${1//-/_}" "$2" "$3"; }

# _add_option NAME VARIABLE KIND HELP
_add_option() {
  local variable=$2 help=$4
  _assign "$variable" "${!variable-}"
  if [ -n "${!variable}" ]; then help="$help (default: ${!variable})"; fi
  _option_names+=("$1")
  _option_variables+=("$variable")
  _option_kinds+=("$3")
  _option_help+=("$help")
  if [ "$3" = path ]; then _path_options+=("$variable"); fi
}

# required NAME KIND HELP: an option that must be given.
required() {
  _assign "${1//-/_}" ''
  option "$@"
  _required_options+=("$1")
}

# adapt_hints: makes the tools' errors advise only what the pipeline's user can do.
# A tool's --some-name is taken to be the pipeline's -some-name.
adapt_hints() { _adapts_hints=yes; }

# rename_flag FLAG[:VALUE] NAME: an exception to that rule. With an empty NAME, the pipeline lacks the flag.
rename_flag() { _flag_overrides="$_flag_overrides,$1=$2"; }

_export_flag_names() {
  unset MR_FLAG_NAMES
  [ -n "$_adapts_hints" ] || return 0
  local name names=tmp=TMPDIR,jobs=MR_JOBS,mem=MR_MEM
  for name in "${_option_names[@]}"; do names="$names,$name=-$name"; done
  export MR_FLAG_NAMES=$names$_flag_overrides
}

# usage_error MESSAGE...: stops with the status for bad usage.
usage_error() {
  printf '%s: %s; see %s -help\n' "${0##*/}" "$*" "${0##*/}" >&2
  exit 2
}

# shellcheck disable=SC2034 # The pipeline and the other files read them.
input='' output='' reducers=2 check=''
required input path 'a file, a directory or a glob'
required output directory 'where the results go; it must not exist'
option reducers count 'reducers in each job'
option check flag 'run each job under mr-run --check'

# _add_default_option NAME VARIABLE KIND HELP: a pipeline's own option or variable of that name takes precedence.
_add_default_option() {
  _assign "$2" ''
  [[ " ${_option_names[*]} " == *" $1 "* ]] || _add_option "$@"
}

_parse_options() {
  local name variable
  _add_default_option keep _keeps_work flag "keep every job's output in DIR/_work, and print its first rows"
  _add_default_option report _report_path file 'write a page of HTML that shows what each job did'
  while [ $# -gt 0 ]; do
    case $1 in
      -help | --help | -h) _print_help; exit 0 ;;
      -D) _add_property "${2-}"; shift ;;
      -D*=*) _add_property "${1#-D}" ;;
      -[!-]*=* | --?*=*)
        name=${1%%=*}
        name=${name#-}
        _set_option "${name#-}" "${1#*=}"
        [ "$_kind" != flag ] || usage_error "-${name#-} takes no value"
        ;;
      -*)
        name=${1#-}
        _set_option "${name#-}" "${@:2:1}"
        if [ "$_kind" != flag ]; then shift; fi
        ;;
      *) usage_error "unexpected argument '$1' (quote a glob, so that the shell does not expand it)" ;;
    esac
    shift
  done
  for name in "${_required_options[@]}"; do
    variable=${name//-/_}
    [ -n "${!variable}" ] || usage_error "-$name is required"
  done
}

_add_property() {
  case $1 in
    ?*=*) _properties+=(-D "$1") ;;
    *) usage_error "-D needs name=value" ;;
  esac
}

# _set_option NAME [VALUE] leaves the option's kind in $_kind.
_set_option() {
  local i variable value=${2-}
  _kind=''
  for i in "${!_option_names[@]}"; do
    if [ "${_option_names[i]}" = "$1" ]; then _kind=${_option_kinds[i]} variable=${_option_variables[i]}; fi
  done
  [ -n "$_kind" ] || usage_error "unknown option -$1"
  [ "$_kind" = flag ] || [ $# -eq 2 ] || usage_error "-$1 needs a value"

  local digits='^[0-9]{1,18}$' number='^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$'
  case $_kind in
    flag) value=yes ;;
    count | whole)
      [[ $value =~ $digits ]] || usage_error "-$1 must be a whole number, not '$value'"
      value=$((10#$value))
      [ "$_kind" = whole ] || [ "$value" -gt 0 ] || usage_error "-$1 must be at least 1"
      ;;
    number) [[ $value =~ $number ]] || usage_error "-$1 must be a number, not '$value'" ;;
    path | directory)
      [[ $_paths_given != *" $1 "* ]] || usage_error "-$1 is given twice; for several files give their directory or a glob"
      _paths_given="$_paths_given $1 "
      case $value in -*) value=./$value ;; esac
      ;;
    *'|'*)
      [[ $value != *'|'* && "|$_kind|" == *"|$value|"* ]] || usage_error "-$1 must be one of ${_kind//|/, }, not '$value'"
      ;;
  esac
  _assign "$variable" "$value"
}

_print_help() {
  local i value
  printf 'Usage: %s -input PATH -output DIR [options]\n\n%s\n\n' "${0##*/}" "$_about"
  for i in "${!_option_names[@]}"; do
    case ${_option_kinds[i]} in
      flag) value='' ;;
      count | whole) value=N ;;
      number) value=X ;;
      path) value=PATH ;;
      directory) value=DIR ;;
      file) value=FILE ;;
      text) value=TEXT ;;
      *) value=${_option_kinds[i]} ;;
    esac
    printf '  %-24s  %s\n' "-${_option_names[i]} $value" "${_option_help[i]}"
  done
  printf '  %-24s  %s\n' '-D name=value' 'a Hadoop property for every job'
  printf '\nMR_ENGINE=hadoop runs the jobs on Hadoop, with paths on its file system.\n'
}
