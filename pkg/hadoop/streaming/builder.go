package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// jobBuilder fills a Job from a command line and its properties, and keeps the first error.
type jobBuilder struct {
	*Job
	line CommandLine
	err  error
}

func newJobBuilder(line CommandLine) *jobBuilder {
	return &jobBuilder{Job: &Job{Properties: Properties{}, commandLine: line}, line: line}
}

func (b *jobBuilder) recordError(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *jobBuilder) addWarning(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

func (b *jobBuilder) getString(property, defaultValue string) string {
	return cmp.Or(b.Properties.Get(property), defaultValue)
}

func (b *jobBuilder) getTrimmed(property string) string {
	return strings.TrimSpace(b.Properties.Get(property))
}

func (b *jobBuilder) getInt(property string, defaultValue int) int {
	value := b.getTrimmed(property)
	if value == "" {
		return defaultValue
	}
	digits, base := value, 10
	if hexDigits, ok := strings.CutPrefix(strings.ToLower(value), "0x"); ok {
		digits, base = hexDigits, 16
	}
	number, err := strconv.ParseInt(digits, base, 64)
	if err != nil {
		b.recordError(fmt.Errorf("%s must be an integer with no unit, not %q", property, value))
		return defaultValue
	}
	return int(number)
}

func (b *jobBuilder) getBoolean(property string, defaultValue bool) bool {
	value := b.getTrimmed(property)
	switch strings.ToLower(value) {
	case "true":
		return true
	case "false":
		return false
	case "":
	default:
		b.addWarning("%s=%s is ignored; write true or false", property, value)
	}
	return defaultValue
}

func (b *jobBuilder) configureProperties() {
	b.Properties.Set("user.name", os.Getenv("USER"))
	isFinal := map[string]bool{}
	for _, path := range append(b.line.GetValues("conf"), b.line.GetValues("additionalconfspec")...) {
		b.recordError(b.Properties.loadFile(path, isFinal))
	}
	for _, option := range []string{"D", "jobconf"} {
		for _, assignment := range b.line.GetValues(option) {
			name, value, found := strings.Cut(assignment, "=")
			switch {
			case found:
				b.Properties.Set(name, value)
			case option == "D":
				b.addWarning("-D %s is ignored; write -D name=value", assignment)
			default:
				b.recordError(errors.New("-jobconf " + assignment + ": write -jobconf name=value"))
			}
		}
	}
	protocol := b.line.GetValue("io")
	if protocol != "" {
		for _, property := range protocolProperties {
			b.Properties.Set(property, protocol)
		}
	}
}

func (b *jobBuilder) configureCommandEnv() {
	for _, value := range b.line.GetValues("cmdenv") {
		for assignment := range strings.SplitSeq(b.Properties.expandReferences(value), " ") {
			name, _, found := strings.Cut(assignment, "=")
			if found && name != "" {
				b.CommandEnv = append(b.CommandEnv, assignment)
			} else if assignment != "" {
				b.addWarning("-cmdenv %q: %q is dropped, because Hadoop splits the value at spaces; "+
					"pass such a value with -D", value, assignment)
			}
		}
	}
}

func (b *jobBuilder) configureOutput() {
	b.Output = Output{
		IsLazy:       b.line.HasOption("lazyOutput"),
		MarksSuccess: b.getBoolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
	}
	var err error
	b.Output.Dir, err = toLocalPath(b.Properties.expandReferences(b.line.GetValue("output")))
	b.recordError(err)
	format := b.line.GetValue("outputformat")
	if format != "" && format != "org.apache.hadoop.mapred.TextOutputFormat" {
		b.recordUnsupported("-outputformat "+format+" is a Java class", "omit it to write text")
	}
	codecClass := b.getTrimmed("mapreduce.output.fileoutputformat.compress.codec")
	if b.getBoolean("mapreduce.output.fileoutputformat.compress", false) {
		b.Output.CodecSuffix = codecSuffixes[codecClass]
		if b.Output.CodecSuffix == "" {
			b.recordUnsupported("the codec "+codecClass+" is not built in",
				"use org.apache.hadoop.io.compress.GzipCodec, DefaultCodec or ZStandardCodec")
		}
	} else if codecClass != "" {
		b.addWarning("the codec is ignored without -D mapreduce.output.fileoutputformat.compress=true")
	}
}

func (b *jobBuilder) warnOfIgnoredSettings() {
	seen := map[string]bool{}
	for _, option := range b.line {
		isRepeatable := optionSyntaxes[option.Name].arity != 1 ||
			slices.Contains([]string{"D", "conf", "cmdenv", "jobconf"}, option.Name)
		if seen[option.Name] && !isRepeatable {
			b.addWarning("-%s %s is ignored; Hadoop uses only the first -%[1]s", option.Name, option.Values[0])
		}
		seen[option.Name] = true
	}
	if b.Combiner.IsCommand() && b.MapOutput.KeyFieldCount > b.ReduceOutput.KeyFieldCount {
		b.addWarning("a combiner's output is parsed like the reducer's, so its keys lose fields; "+
			"add -D stream.num.reduce.output.key.fields=%d", b.MapOutput.KeyFieldCount)
	}
	if b.ReducerCount == 0 && b.ReduceOutput.KeyOnly && !b.MapOutput.KeyOnly {
		b.addWarning("stream.reduce.output is ignored in a job with no reducers; set stream.map.output")
	}
}
