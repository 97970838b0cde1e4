# Tests under the race detector, without assembly, on arm64 and with an old bash.
.PHONY: test-race test-race-all test-race-e2e test-purego test-arm64 test-old-bash

VARIANT_TEST = $(GO) test -count=1 -timeout 30m -vet=off $(TEST_FLAGS)

# The packages that have assembly. A package named kernel is also tested through its parent.
ASSEMBLY_DIRS = $(dir $(shell find ./pkg -name '*.s'))
KERNEL_PACKAGES = $(sort $(ASSEMBLY_DIRS) $(ASSEMBLY_DIRS:%/kernel/=%/))

# The end-to-end tests that run the job runner, or a tool with several workers.
RACE_SCRIPTS = run-.*|output-.*|sort-options|groupsum-aggregates|partition|join|select|index|pmi|tfidf|jaccard-pairs|knn|pagerank|parquet.*
RACE_TESTS = ^TestRun(Replays|Shuffles|Leaves)|^TestScripts$$/^($(RACE_SCRIPTS))$$

# The script tests that run a pipeline or source its library.
PIPELINE_SCRIPTS = $(shell ls pipelines | grep -lwFf - testdata/script/*.txtar | sed 's|.*/||; s|\.txtar$$||' | paste -sd '|' -)
# Syntax that bash 4 added: associative arrays, namerefs, mapfile, case conversion, negative indexes and new operators.
BASH4_SYNTAX = (declare|local|typeset) -[a-z]*[Angl]\b|\b(mapfile|readarray|coproc|wait -n)\b|\$$\{\w+(\^|,|@[A-Za-z]\}|\[-)|&>>|\|&|;;&|\[\[ -v

RACE_TEST = CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(VARIANT_TEST) -short -race
# The packages with synchronization of their own, except those whose tests take minutes under the race detector.
RACE_PACKAGES = ./pkg/cli ./pkg/engine/parallel ./pkg/engine/intern ./pkg/engine/spill ./pkg/hadoop/... \
	./pkg/table/source ./pkg/table/sink ./pkg/text/vocab ./pkg/text/postings ./pkg/job/join ./pkg/job/group ./pkg/job/partition

test-race:
	$(RACE_TEST) $(RACE_PACKAGES)

test-race-all:
	$(RACE_TEST) ./pkg/...

# Builds the tools with -race. RUN replaces the selection; tests of memory limits skip themselves.
test-race-e2e:
	MRKIT_RACE=1 $(VARIANT_TEST) -short -run '$(or $(RUN),$(RACE_TESTS))' ./e2e

test-purego:
	$(VARIANT_TEST) -short -tags purego $(KERNEL_PACKAGES)

# Needs qemu-aarch64 (Debian: qemu-user). The omitted packages are pure Go there, and slow under emulation.
test-arm64:
	GOOS=linux GOARCH=arm64 $(VARIANT_TEST) -short -exec qemu-aarch64 $(filter-out %/decimal/ %/pagerank/,$(KERNEL_PACKAGES))

# The pipelines must run on bash 3.2, which is /bin/bash on macOS. If OLD_BASH is newer, BASH_COMPAT restores
# part of the old semantics, and the grep rejects newer syntax. The public data would exercise no more shell code.
test-old-bash:
	! grep -nE '$(BASH4_SYNTAX)' pipelines/*.sh pipelines/lib/*.sh pipelines/lib/*/*.sh
	mkdir -p .cache/old-bash
	ln -sf "$${OLD_BASH:?set OLD_BASH to the absolute path of an old bash}" .cache/old-bash/bash
	.cache/old-bash/bash -c 'echo "bash $$BASH_VERSION"'
	PATH="$$PWD/.cache/old-bash:$$PATH" BASH_COMPAT=3.2 MRKIT_SHARED=/nonexistent \
		$(VARIANT_TEST) -run '^TestScripts$$/^($(PIPELINE_SCRIPTS))$$' ./e2e
