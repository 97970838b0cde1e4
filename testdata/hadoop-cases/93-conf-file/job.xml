<configuration>
  <property><name>mapreduce.job.reduces</name><value>2</value></property>
</configuration>
