<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that install.sh fetches. Nothing is built from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>mrkit</groupId>
  <artifactId>hadooptest</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <hadoop.version>3.5.0</hadoop.version>
    <!-- The newest Streaming jar that could be fetched. The rest of Hadoop 3.4.2 cannot start on Java 25. -->
    <streaming.version>3.4.2</streaming.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-streaming</artifactId>
      <version>${streaming.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minicluster</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
    <!-- The mini-cluster's classes refer to these two without declaring them. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <version>6.1.3</version>
    </dependency>
    <dependency>
      <groupId>org.mockito</groupId>
      <artifactId>mockito-core</artifactId>
      <version>5.24.0</version>
    </dependency>
  </dependencies>
</project>
