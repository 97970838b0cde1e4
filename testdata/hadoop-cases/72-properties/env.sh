echo "$first $second ${gone-unset} $third $A $B $C $mapreduce_job_name $mapred_task_is_map $mapreduce_job_reduces [$HADOOP_ROOT_LOGGER]"
