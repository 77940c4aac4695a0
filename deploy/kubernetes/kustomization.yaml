# Needs KEDA, the Prometheus Operator, and ../strimzi applied in the same namespace, and a secret:
#   kubectl -n kafka create secret generic mendgate-signing-key --from-literal key=$(openssl rand -hex 32)
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kafka
resources:
  - worker.yaml
  - scaling.yaml
  - console.yaml
  - monitoring.yaml
  - alerts.yaml
labels:
  - pairs: {app.kubernetes.io/part-of: mendgate}
images:
  - name: mendgate
    newTag: 0.2.0
# Its name takes a hash of the file, so a change of settings restarts the pods.
configMapGenerator:
  - name: mendgate
    files: [mendgate.toml]
