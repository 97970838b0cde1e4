package main

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// dataset is an input file or directory. It is cached by name, so rename it when its content changes.
type dataset struct {
	name         string
	dependencies []*dataset
	// Exactly one of script and write is set. script runs in the dataset directory and creates "$1".
	script string
	write  func(w *bufio.Writer, random *rand.Rand) error
}

func (d *dataset) path() string { return filepath.Join(dataDir(), d.name) }

func (d *dataset) createIfMissing() error {
	if _, err := os.Stat(d.path()); err == nil {
		return nil
	}
	for _, dependency := range d.dependencies {
		if err := dependency.createIfMissing(); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "generating", d.name)
	temporaryPath := d.path() + ".partial"
	if err := os.RemoveAll(temporaryPath); err != nil {
		return err
	}
	if err := d.create(temporaryPath); err != nil {
		return fmt.Errorf("generating %s: %w", d.name, err)
	}
	return os.Rename(temporaryPath, d.path())
}

func (d *dataset) create(path string) error {
	if d.write == nil {
		return runShell(d.script, path)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	seed := crc64.Checksum([]byte(d.name), crc64.MakeTable(crc64.ISO))
	// Sync prevents page cache write-back during a timed run.
	return errors.Join(d.write(w, rand.New(rand.NewPCG(seed, 1))), w.Flush(), file.Sync(), file.Close())
}

// generateLines returns a dataset of lineCount lines. appendLine appends one line, without its newline.
func generateLines(name string, lineCount int, appendLine func(dst []byte, random *rand.Rand) []byte) *dataset {
	return &dataset{name: name, write: func(w *bufio.Writer, random *rand.Rand) error {
		for range lineCount {
			if _, err := w.Write(append(appendLine(w.AvailableBuffer(), random), '\n')); err != nil {
				return err
			}
		}
		return nil
	}}
}

// deriveDataset returns the dataset that a shell filter produces from source.
func deriveDataset(name string, source *dataset, filter string) *dataset {
	return &dataset{name: name, dependencies: []*dataset{source}, script: filter + ` < ` + source.name + ` > "$1"`}
}

// unpackDebianPackage returns the files of a Debian package. packageName is a shell word.
func unpackDebianPackage(name, packageName string) *dataset {
	return &dataset{
		name: name, script: `mkdir "$1"; cd "$1"; apt-get download -qq ` + packageName +
			`; dpkg-deb -x ./*.deb .; rm ./*.deb`,
	}
}

var (
	gcide    = unpackDebianPackage("dict-gcide", "dict-gcide")
	linuxDoc = unpackDebianPackage("linux-doc", `"$(apt-cache depends linux-doc | awk '/Depends:/ {print $2; exit}')"`)

	// wordList is one English word per line.
	wordList = &dataset{
		name: "words.txt", dependencies: []*dataset{unpackDebianPackage("wamerican-insane", "wamerican-insane")},
		script: `cp wamerican-insane/usr/share/dict/american-english-insane "$1"`,
	}
	// prose is a dictionary and the kernel's manuals, unmodified.
	prose = &dataset{name: "prose.txt", dependencies: []*dataset{gcide, linuxDoc}, script: `{
		gzip -dc dict-gcide/usr/share/dictd/gcide.dict.dz
		find linux-doc -path '*/Documentation/*' -name '*.gz' -type f -not -name '*.gif.gz' -print0 |
			sort -z | xargs -0 gzip -dc
	} > "$1"`}
	// text is prose as lower-case words separated by spaces, which every peer tokenizes alike.
	text = &dataset{
		name: "text.txt", dependencies: []*dataset{prose},
		script: `tr A-Z a-z < prose.txt | tr -c 'a-z\n' ' ' | tr -s ' ' | sed 's/^ //; s/ $//; /^$/d' > "$1"`,
	}
)
