# For Strimzi 0.49 or later. Name your Kafka cluster and its namespace here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kafka
labels:
  - pairs:
      strimzi.io/cluster: my-cluster
      app.kubernetes.io/part-of: mendgate
resources:
  - topics.yaml
  - users.yaml
