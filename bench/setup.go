package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// Without a minimum version, the solver selects an old SQLite to get the newest Python.
	condaPackages = []string{"coreutils", "tsv-utils", "miller", "sqlite>=3.53", "pip"}
	// The maintainers publish these on PyPI well before conda-forge has them.
	pipPackages = []string{
		"duckdb-cli", "chdb", "polars", "pyarrow", "scipy", "scikit-learn", "sparse_dot_topn", "rapidfuzz", "faiss-cpu",
		"tantivy", "rensa", "orjson",
	}
)

// unwrapDuckDB links the native binary onto PATH, because its launcher would add Python's startup time to every run.
const unwrapDuckDB = `cd "$1/bin"; ln -sf "../lib/python$2/site-packages/duckdb_cli/duckdb" duckdb; chmod +x duckdb`

// pythonVersionFile names the newest Python for which every pip package has a wheel. The last to have one is orjson.
const pythonVersionFile = ".python-version"

func cacheDir() string { return os.Getenv("MRKIT_CACHE") }

func dataDir() string { return filepath.Join(cacheDir(), "bench") }

func peersDir() string { return filepath.Join(cacheDir(), "peers") }

// setEnvironment sets the variables that every command inherits.
func setEnvironment() error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	cache, err := filepath.Abs(cmp.Or(cacheDir(), ".cache"))
	if err != nil {
		return err
	}
	path := strings.Join([]string{
		filepath.Join(root, "bin"), filepath.Join(root, "pipelines"), filepath.Join(cache, "peers", "bin"),
		os.Getenv("PATH"),
	}, ":")
	return errors.Join(
		os.Setenv("MRKIT_CACHE", cache), os.Setenv("PATH", path), os.Setenv("LC_ALL", "C"),
		os.Setenv("BENCH", filepath.Join(root, "bench")),
		// Let OpenBLAS choose its best kernel.
		os.Unsetenv("OPENBLAS_CORETYPE"), os.Unsetenv("OPENBLAS_L2_SIZE"),
		os.MkdirAll(filepath.Join(cache, "bench"), 0o777))
}

func installPeers(prefix string) error {
	versionLine, err := os.ReadFile(pythonVersionFile)
	if err != nil {
		return err
	}
	pythonVersion := strings.TrimSpace(string(versionLine))
	condaSpecs := append([]string{"python=" + pythonVersion}, condaPackages...)
	stampPath := filepath.Join(prefix, "mrkit-packages")
	packageList := strings.Join(slices.Concat(condaSpecs, pipPackages), " ")
	installed, _ := os.ReadFile(stampPath) // a missing stamp file means that nothing is installed
	if string(installed) == packageList {
		return nil
	}
	installer, err := findCondaInstaller()
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "installing the peers in", prefix)
	for _, command := range [][]string{
		append([]string{installer, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge"},
			condaSpecs...),
		append([]string{filepath.Join(prefix, "bin", "python"), "-m", "pip", "install", "-q", "--only-binary", ":all:"},
			pipPackages...),
	} {
		if err := runShell(`"$@" >&2`, command...); err != nil {
			return err
		}
	}
	if err := runShell(unwrapDuckDB, prefix, pythonVersion); err != nil {
		return err
	}
	return os.WriteFile(stampPath, []byte(packageList), 0o666)
}

func findCondaInstaller() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("the peers come from conda-forge; install micromamba, mamba or conda")
}

// runShell runs a script, untimed, in the dataset directory.
func runShell(script string, args ...string) error {
	cmd := exec.Command("bash", append([]string{"-o", "pipefail", "-ec", script, "bash"}, args...)...)
	cmd.Dir, cmd.Stderr = dataDir(), os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", script, err)
	}
	return nil
}
