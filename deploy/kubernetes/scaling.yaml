# The lag comes from the workers' metrics, not from Kafka, since only a worker knows that it is
# paused. More workers do nothing for a brake or for a model that is down, so that lag counts as 0.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: mendgate
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: mendgate
  # With no worker, nothing would report a lag.
  minReplicaCount: 2
  # One for each partition. More would sit idle.
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A new worker needs a moment to find that it must pause too.
        scaleUp: {stabilizationWindowSeconds: 120}
        # Each change is a rebalance.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 120}
  triggers:
    - type: prometheus
      name: gate
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        query: |
          sum(
            mendgate_lag{job="mendgate", role="gate"}
            * on (instance, role) group_left () (1 - mendgate_paused{job="mendgate"})
          )
        # Offsets for each worker.
        threshold: "10000"
        # Without metrics, keep the number of workers as it is.
        ignoreNullValues: "false"
    - type: prometheus
      name: calls
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # Both repairers read all of repair-retry, so the larger lag counts and not their sum.
        query: |
          max(
            sum by (role) (
              mendgate_lag{job="mendgate", role=~".+-repairer|judge|lookup"}
              * on (instance, role) group_left () (1 - mendgate_paused{job="mendgate"})
            )
          )
        threshold: "1000"
        # A deployment may have none of these roles.
        ignoreNullValues: "true"
