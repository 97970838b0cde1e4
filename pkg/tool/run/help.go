package run

// Help is the text above the flags.
func (*Tool) Help() string {
	return `Runs a Hadoop Streaming job on all cores, and writes the part files that Hadoop would.
With MR_ENGINE=hadoop the same command line is submitted to Hadoop, with the mr-* tools that it names.

Examples:

  mr-run -input book.txt -output counts -mapper mr-tokenize -reducer 'mr-groupsum --sorted'
  cat counts/part-*
  mr-run --check -input temperatures.tsv -output sums -mapper cat -combiner mr-groupsum -reducer mr-groupsum
  mr-run --report job.html -input book.txt -output words -mapper mr-tokenize -reducer mr-groupsum -numReduceTasks 3

Hadoop's generic options, which come first:

    -D NAME=VALUE          set a property, which tasks also get as an environment variable
    -conf FILE             read properties from an XML file
    -files A,B#NAME        put files or directories in each task's working directory
    -archives A.tgz#NAME   the same, for archives to unpack

Streaming's options:

    -input PATH...         files, directories or globs; decompressed by suffix, such as .gz or .zst
    -output DIR            must not exist; receives part-00000... and, last, _SUCCESS
    -mapper CMD            not run by a shell, so a pipe needs bash -o pipefail -c '...'
    -combiner CMD
    -reducer CMD           or NONE, or aggregate
    -numReduceTasks N      default 1; with 0 there is no sort
    -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner
    -inputformat KeyValueTextInputFormat|org.apache.hadoop.mapred.lib.NLineInputFormat
    -cmdenv NAME=VALUE     set an environment variable for the tasks
    -file FILE...          deprecated; like -files
    -lazyOutput            omit empty part files

The shuffle spills beyond --mem, of which 40% is divided among the running tasks as MR_MEM.
If a task needs more, the job restarts with fewer tasks at once. An input file that changes fails the job.
Exit status is Hadoop's: 0 success, 1 bad usage or a failed job, 5 missing or binary input or an existing output.`
}
