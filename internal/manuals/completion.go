package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"mrkit/pkg/job/group"
)

// collectCandidates returns the distinct subcommand names and flags of a tool.
func collectCandidates(root *kong.Node) (names []string, flags []*kong.Flag) {
	flags = getVisibleFlags(root)
	for _, command := range listSubcommands(root) {
		if !slices.Contains(names, command.Name) {
			names = append(names, command.Name)
		}
		for _, f := range getVisibleFlags(command) {
			if !slices.ContainsFunc(flags, func(seen *kong.Flag) bool { return seen.Name == f.Name }) {
				flags = append(flags, f)
			}
		}
	}
	return names, flags
}

// formatEnumValues returns the space-separated values of an enum flag, or "" for another flag.
func formatEnumValues(f *kong.Flag) string {
	return strings.TrimSpace(strings.ReplaceAll(f.Enum, ",", " "))
}

// formatListValues returns the space-separated values of a flag that takes a comma-separated list of them, or "".
func formatListValues(root *kong.Node, f *kong.Flag) string {
	if root.Name == "mr-groupsum" && f.Name == "aggregate" {
		return strings.Join(group.ListAggregateNames(), " ")
	}
	return ""
}

// bashTemplate takes the function's name, the flags, the subcommands, the cases for flags' values and the tool's name.
// Bash splits words at "=" and ":", so it first finds the flag before them, as in --aggregate=sum:2,me.
const bashTemplate = `_%[1]s() {
  local word=${COMP_WORDS[COMP_CWORD]} index=$((COMP_CWORD - 1)) candidates= prefix=
  while [[ $word == *,* && index -gt 1 && ${COMP_WORDS[index]} == : ]]; do index=$((index - 2)); done
  [[ ${COMP_WORDS[index]} != = ]] || index=$((index - 1))
  [[ $word != = ]] || word=
  case $word in
    -*) candidates='%[2]s' ;;
    ?*) candidates='%[3]s' ;;
  esac
  case ${COMP_WORDS[index]} in
%[4]s  esac
  COMPREPLY=($(compgen -P "$prefix" -W "$candidates" -- "${word#"$prefix"}"))
}
complete -o default -F _%[1]s %[5]s
`

func generateBashCompletion(root *kong.Node) string {
	names, flags := collectCandidates(root)
	var cases strings.Builder
	var flagNames []string
	for _, f := range flags {
		flagNames = append(flagNames, getFlagNames(f)...)
		pattern := strings.Join(getFlagNames(f), " | ")
		if values := formatEnumValues(f); values != "" {
			fmt.Fprintf(&cases, "    %s) candidates='%s' ;;\n", pattern, values)
		} else if values := formatListValues(root, f); values != "" {
			const keepEarlierItems = `prefix=${word%"${word##*,}"}; compopt -o nospace 2>/dev/null`
			fmt.Fprintf(&cases, "    %s) candidates='%s' %s ;;\n", pattern, values, keepEarlierItems)
		}
	}
	functionName := strings.ReplaceAll(root.Name, "-", "_")
	return fmt.Sprintf(bashTemplate,
		functionName, strings.Join(flagNames, " "), strings.Join(names, " "), &cases, root.Name)
}

func generateZshCompletion(root *kong.Node) string {
	names, flags := collectCandidates(root)
	escaper := strings.NewReplacer("'", `'\''`, "[", `\[`, "]", `\]`, `\`, `\\`)
	var script strings.Builder
	fmt.Fprintf(&script, "#compdef %s\n_arguments -s \\\n", root.Name)
	for _, f := range flags {
		value := ""
		if values := formatEnumValues(f); values != "" {
			value = ":value:(" + values + ")"
		} else if values := formatListValues(root, f); values != "" {
			value = ":value:_sequence -d compadd - " + values
		} else if takesValue(f) {
			value = ":value:_files"
		}
		for _, flagName := range getFlagNames(f) {
			if value != "" && strings.HasPrefix(flagName, "--") {
				flagName += "=" // the value may follow either "=" or a space
			}
			fmt.Fprintf(&script, "  '*%s[%s]%s' \\\n", flagName, escaper.Replace(extractSummary(f.Help)), value)
		}
	}
	fmt.Fprintf(&script, "  '*:argument:{compadd -- %s; _files}'\n", strings.Join(names, " "))
	return script.String()
}

func generateFishCompletion(root *kong.Node) string {
	names, flags := collectCandidates(root)
	escaper := strings.NewReplacer("'", `\'`, `\`, `\\`)
	var script strings.Builder
	if len(names) > 0 {
		fmt.Fprintf(&script, "complete -c %s -a '%s'\n", root.Name, strings.Join(names, " "))
	}
	for _, f := range flags {
		fmt.Fprintf(&script, "complete -c %s -l %s -d '%s'", root.Name, f.Name, escaper.Replace(extractSummary(f.Help)))
		if f.Short != 0 {
			fmt.Fprintf(&script, " -s %c", f.Short)
		}
		if values := formatEnumValues(f); values != "" {
			fmt.Fprintf(&script, " -x -a '%s'", values)
		} else if values := formatListValues(root, f); values != "" {
			fmt.Fprintf(&script, " -x -a '(__fish_append , %s)'", values)
		} else if takesValue(f) {
			script.WriteString(" -r")
		}
		script.WriteString("\n")
	}
	return script.String()
}
