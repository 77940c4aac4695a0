# Generated from topics/topology.json and the settings by `make generate`. Do not edit.
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair}
spec:
  topicName: repair
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '4194304', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repaired}
spec:
  topicName: repaired
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-partial-salvage}
spec:
  topicName: partial-salvage
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-tool-fallback}
spec:
  topicName: tool-fallback
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-human-review}
spec:
  topicName: human-review
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '-1', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-dead-letter}
spec:
  topicName: dead-letter
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '-1', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-retry}
spec:
  topicName: repair-retry
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-delay-1s}
spec:
  topicName: repair-delay-1s
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-delay-10s}
spec:
  topicName: repair-delay-10s
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-delay-1m}
spec:
  topicName: repair-delay-1m
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-delay-10m}
spec:
  topicName: repair-delay-10m
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-judge}
spec:
  topicName: repair-judge
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '4194304', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-lookup}
spec:
  topicName: repair-lookup
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '1209600000', max.message.bytes: '4194304', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-audit}
spec:
  topicName: repair-audit
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '7776000000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-claims}
spec:
  topicName: repair-claims
  partitions: 12
  replicas: 3
  config: {cleanup.policy: delete, retention.ms: '3888000000', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-acts}
spec:
  topicName: repair-acts
  partitions: 12
  replicas: 3
  config: {cleanup.policy: compact, retention.ms: '-1', max.message.bytes: '16777216', min.insync.replicas: '2'}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: mendgate-repair-state}
spec:
  topicName: repair-state
  partitions: 12
  replicas: 3
  config: {cleanup.policy: compact, retention.ms: '-1', max.message.bytes: '16777216', max.compaction.lag.ms: '604800000',
    min.insync.replicas: '2'}
