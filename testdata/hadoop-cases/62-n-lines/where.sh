echo "$mapreduce_task_partition $mapreduce_map_input_start+$map_input_length of $mapreduce_job_maps"; cat
