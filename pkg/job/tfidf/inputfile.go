package tfidf

import (
	"path"
	"slices"
	"strings"

	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/table/cell"
)

// GetInputFileID returns an escaped id for the file that a Streaming mapper has on stdin, or "" if there is none.
// The id is the file's path relative to root, which is the job's -input: a directory, a glob or the file itself.
// If root is empty, it is the absolute path.
func GetInputFileID(root string) string {
	uri, _ := stage.InputSplit()
	if uri == "" {
		return ""
	}
	return cell.Escape(getRelativePath(root, uri))
}

// getURIPath drops the scheme and the host. Hadoop does not percent-encode the URIs that it gives a task, so net/url
// would misread them.
func getURIPath(uri string) string {
	scheme, rest, hasScheme := strings.Cut(uri, ":/")
	if !hasScheme || strings.Contains(scheme, "/") {
		return path.Clean(uri)
	}
	if hostAndPath, hasHost := strings.CutPrefix(rest, "/"); hasHost {
		_, rest, _ = strings.Cut(hostAndPath, "/")
	}
	return path.Clean("/" + rest)
}

func getRelativePath(root, uri string) string {
	filePath := getURIPath(uri)
	if root == "" {
		return filePath
	}
	components := strings.Split(strings.TrimPrefix(filePath, "/"), "/")
	root = getURIPath(root)
	switch {
	case path.IsAbs(root):
	case len(components) > 2 && components[0] == "user":
		root = path.Join("/user", components[1], root) // the home directory in HDFS
	default:
		firstDirectory, _, _ := strings.Cut(root, "/")
		components = components[max(0, slices.Index(components, firstDirectory)):]
	}
	for directory := range strings.SplitSeq(strings.TrimPrefix(root, "/"), "/") {
		if len(components) == 1 || components[0] != directory {
			break
		}
		components = components[1:]
	}
	return strings.Join(components, "/")
}
