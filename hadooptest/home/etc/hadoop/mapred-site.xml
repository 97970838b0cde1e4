<?xml version="1.0"?>
<!-- Local mode. Without these, a client sleeps for up to five seconds after its job has ended. -->
<configuration>
  <property><name>mapreduce.client.completion.pollinterval</name><value>20</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>20</value></property>
</configuration>
