# Generated from topics/topology.json and the settings by `make generate`. Do not edit.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-worker}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-delay, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-judge, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-lookup, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-output-repairer, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-tool-repairer, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: transactionalId, name: mendgate-delay-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-gate-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-judge-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-lookup-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-output-repairer-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-tool-repairer-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-gate}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs, Read]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: transactionalId, name: mendgate-gate-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-delay}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate-delay, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: transactionalId, name: mendgate-delay-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-repairer}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate-output-repairer, patternType: literal}
      operations: [Read]
    - resource: {type: group, name: mendgate-tool-repairer, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Read]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: transactionalId, name: mendgate-output-repairer-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-tool-repairer-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-judge}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate-judge, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: transactionalId, name: mendgate-judge-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-lookup}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: group, name: mendgate-lookup, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: transactionalId, name: mendgate-lookup-, patternType: prefix}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-operator}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [Describe, DescribeConfigs, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [Describe, DescribeConfigs, Write]
    - resource: {type: topic, name: repair-acts, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [Describe, DescribeConfigs]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [Describe, DescribeConfigs, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [Describe, DescribeConfigs, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [Describe, DescribeConfigs, Write]
    - resource: {type: transactionalId, name: mendgate-doctor-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-operator, patternType: literal}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-eraser}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: '*', patternType: literal}
      operations: [Describe]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [Delete, Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [Delete, Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-acts, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-delay-10m, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-delay-10s, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-delay-1m, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-delay-1s, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-judge, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-lookup, patternType: literal}
      operations: [Describe, DescribeConfigs, Read]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [Describe, DescribeConfigs, Read, Write]
    - resource: {type: transactionalId, name: mendgate-doctor-, patternType: prefix}
      operations: [Write]
    - resource: {type: transactionalId, name: mendgate-operator, patternType: literal}
      operations: [Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-producer}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [DescribeConfigs, Write]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-application}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: mendgate-application, patternType: prefix}
      operations: [Read]
    - resource: {type: group, name: mendgate-reader, patternType: literal}
      operations: [Describe]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [Read]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: mendgate-guard}
spec:
  authentication: {type: scram-sha-512}
  authorization:
    type: simple
    acls:
    - resource: {type: group, name: mendgate-application, patternType: prefix}
      operations: [Read]
    - resource: {type: group, name: mendgate-reader, patternType: literal}
      operations: [Describe]
    - resource: {type: topic, name: dead-letter, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: human-review, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: partial-salvage, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-acts, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-audit, patternType: literal}
      operations: [DescribeConfigs, Write]
    - resource: {type: topic, name: repair-claims, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: repair-retry, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repair-state, patternType: literal}
      operations: [Read]
    - resource: {type: topic, name: repaired, patternType: literal}
      operations: [DescribeConfigs, Read, Write]
    - resource: {type: topic, name: tool-fallback, patternType: literal}
      operations: [Read]
