apiVersion: 1
providers:
  - name: mendgate
    type: file
    options:
      path: /etc/grafana/dashboards
