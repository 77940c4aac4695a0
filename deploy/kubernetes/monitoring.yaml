# The jobs are named mendgate and mendgate-console, as the alerts and the scaler expect.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: mendgate
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [mendgate, mendgate-console]}
  podMetricsEndpoints:
    - {port: metrics, interval: 15s}
    - {port: http, interval: 15s}
