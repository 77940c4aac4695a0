# For Compose. The alerts and the dashboard rely on these two job names.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: mendgate
    static_configs:
      - targets: ["worker:9464"]
  - job_name: mendgate-console
    static_configs:
      - targets: ["console:8080"]
