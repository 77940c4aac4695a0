# Generated from deploy/prometheus/alerts.yml by `make generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: mendgate}
spec:
  groups:
  - name: mendgate
    rules:
    - record: mendgate:decisions:increase30m
      expr: |
        sum by (route, reason) (
          (mendgate_decisions_total unless last_over_time(mendgate_decisions_total[1h] offset 30m))
          or increase(mendgate_decisions_total[30m])
        )
    - record: mendgate:returns:increase30m
      expr: |
        sum(
          (mendgate_returns_total unless last_over_time(mendgate_returns_total[1h] offset 30m))
          or increase(mendgate_returns_total[30m])
        )
    - alert: MendgateDeadLettersRising
      expr: |
        sum(mendgate:decisions:increase30m{route="dead-letter"}) > 10
        and
        sum(mendgate:decisions:increase30m{route="dead-letter"})
          > 0.05 * sum(mendgate:decisions:increase30m{route!="repair-retry"})
      for: 5m
      labels: {severity: warning}
      annotations: {summary: Over 5% of the failures that ended in the last 30 minutes went to dead-letter., runbook_url: docs/runbook.md#dead-letters-are-rising}
    - alert: MendgateSchemaChanged
      expr: |
        sum by (reason) (
          mendgate:decisions:increase30m{reason=~"UNKNOWN_SCHEMA|INVALID_SCHEMA|SCHEMA_VERSION_MISMATCH"}
        ) > 0
      for: 5m
      labels: {severity: warning}
      annotations: {summary: 'Failures are set aside with {{ $labels.reason }}.', runbook_url: docs/runbook.md#a-schema-changed}
    - alert: MendgateModelDown
      expr: |
        sum(rate(mendgate_model_requests_total{outcome=~"down|denied|throttled|bad_request"}[5m])) > 0
        unless
        sum(rate(mendgate_model_requests_total{outcome="answered"}[5m])) > 0
      for: 5m
      labels: {severity: critical}
      annotations: {summary: 'The model answers no request. Repairs wait, and spend no budget.', runbook_url: docs/runbook.md#the-model-is-down}
    - alert: MendgateNobodyConsumesRetries
      expr: |
        sum(mendgate:decisions:increase30m{route="repair-retry"}) > 0
        unless on () mendgate:returns:increase30m > 0
        unless on () mendgate_paused{role=~".+-repairer"} == 1
      for: 15m
      labels: {severity: critical}
      annotations: {summary: 'The gate asks for repairs, and none comes back from repair-retry.', runbook_url: docs/runbook.md#nobody-consumes-repair-retry}
    - alert: MendgateRecordsExpired
      expr: |
        sum by (role, topic) (
          (mendgate_expired_total unless last_over_time(mendgate_expired_total[1h] offset 30m))
          or increase(mendgate_expired_total[30m])
        ) > 0
      labels: {severity: critical}
      annotations: {summary: 'Records on {{ $labels.topic }} expired before the role {{ $labels.role }} read them.', runbook_url: docs/runbook.md#records-expired-unread}
    - alert: MendgateWorkerPaused
      expr: max by (role) (mendgate_paused) == 1
      for: 10m
      labels: {severity: critical}
      annotations: {summary: 'The role {{ $labels.role }} is paused. /readyz says why.', runbook_url: docs/runbook.md#a-worker-is-paused}
    - alert: MendgateLagGrowing
      expr: |
        sum by (role) (mendgate_lag{role!="delay"}) > 1000
        and sum by (role) (mendgate_lag) > sum by (role) (mendgate_lag offset 10m)
        unless max by (role) (mendgate_paused) == 1
      for: 15m
      labels: {severity: warning}
      annotations: {summary: 'The role {{ $labels.role }} is falling further behind.', runbook_url: docs/runbook.md#lag-is-growing}
    - alert: MendgateBatchesAborted
      expr: sum by (role) (increase(mendgate_aborts_total[10m])) > 10
      for: 5m
      labels: {severity: warning}
      annotations: {summary: 'The role {{ $labels.role }} keeps failing to commit. Nothing is lost.', runbook_url: docs/runbook.md#batches-are-aborted}
    - alert: MendgateRoleNotReady
      expr: |
        max by (role) (mendgate_ready == 0 unless mendgate_paused == 1)
        and on () mendgate_ready{role="gate"} == 1
      for: 10m
      labels: {severity: warning}
      annotations: {summary: 'The role {{ $labels.role }} of a worker makes no progress. /readyz says why.', runbook_url: docs/runbook.md#a-role-makes-no-progress}
    - alert: MendgateReviewsWaiting
      expr: max(mendgate_oldest_open_record_age_seconds{queue="human-review"}) > 4 * 3600
      for: 5m
      labels: {severity: warning}
      annotations: {summary: A record has waited for a person for over 4 hours., runbook_url: docs/runbook.md#reviews-are-waiting}
    - alert: MendgateWebhookFailing
      expr: sum by (webhook) (increase(mendgate_webhook_failures_total[20m])) >= 3
      for: 25m
      labels: {severity: warning}
      annotations: {summary: 'The webhook {{ $labels.webhook }} takes no message, so nobody hears of held records.', runbook_url: docs/runbook.md#a-webhook-is-failing}
    - alert: MendgateWorkerDown
      expr: up{job="mendgate"} == 0
      for: 5m
      labels: {severity: warning}
      annotations: {summary: 'The worker at {{ $labels.instance }} does not answer.', runbook_url: docs/runbook.md#a-worker-is-down}
    - alert: MendgateNoWorkerReady
      expr: absent(mendgate_ready{role="gate"} == 1) unless on () mendgate_paused{role="gate"} == 1
      for: 5m
      labels: {severity: critical}
      annotations: {summary: No worker is reading repair., runbook_url: docs/runbook.md#a-worker-is-down}
    - alert: MendgateConsoleDown
      expr: up{job="mendgate-console"} == 0 or mendgate_index_age_seconds > 300
      for: 10m
      labels: {severity: warning}
      annotations: {summary: 'The console is down or behind, so waiting reviews would go unnoticed.', runbook_url: docs/runbook.md#reviews-are-waiting}
