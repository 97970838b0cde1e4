package stage

import "os"

// MemoryMarkerVariable names the file by which a tool tells mr-run's local engine that it has exceeded MR_MEM.
// An exit status cannot say so, because a shell reports only that of a pipeline's last command.
const MemoryMarkerVariable = "MR_MEMORY_MARKER"

// CreateMemoryMarker asks mr-run to restart the job with fewer concurrent tasks. Outside mr-run it does nothing.
func CreateMemoryMarker() {
	path := os.Getenv(MemoryMarkerVariable)
	if path != "" {
		_ = os.WriteFile(path, nil, 0o600) // without the marker, the job fails with the tool's own error
	}
}
