package cli

import (
	"regexp"
	"strings"

	"mrkit/pkg/hadoop/stage"
)

// SignalMemoryLimit tells mr-run if err, a tool's fatal error, is due to a limit that follows from --mem. Every such
// error names that flag. Input data that the message quotes is ignored.
func SignalMemoryLimit(err error) {
	message := regexp.MustCompile(quotedPattern).ReplaceAllString(err.Error(), "")
	if strings.Contains(message, " --mem") {
		stage.CreateMemoryMarker()
	}
}
