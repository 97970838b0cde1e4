//go:build !amd64 || purego

package format

func (*byteMasks) classifyInOnePass([]byte, byte, uint64) bool { return false }
