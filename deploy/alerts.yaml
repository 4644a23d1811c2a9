# Example Prometheus rules. Every replica reports the database's figures, hence the max().
groups:
  - name: labelfuse
    rules:
      - alert: LabelfuseDatabaseDown
        expr: min(labelfuse_database_up) == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: A replica cannot use the database and is answering 503.}

      - alert: LabelfuseDatabaseReadOnly
        expr: count(labelfuse_database_writable < labelfuse_database_up) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: A replica is connected to a read-only Postgres and refuses writes.}

      - alert: LabelfuseServerErrors
        expr: >
          sum(rate(labelfuse_requests_total{status=~"5.."}[5m]))
          / sum(rate(labelfuse_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: Over 1% of requests fail. The log has their request ids.}

      - alert: LabelfuseSlowLabels
        expr: >
          histogram_quantile(0.99, sum by (le) (
            rate(labelfuse_request_seconds_bucket{route=~".*/labels", route!~".*/export/.*"}[5m])
          )) > 0.5
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: One read of labels in a hundred takes over half a second.}

      - alert: LabelfuseStatisticsBehind
        expr: max(labelfuse_statistics_lag_seconds) > 60
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: Annotator statistics are over a minute behind. Check that an updater runs.}

      - alert: LabelfuseRedisDown
        expr: min(labelfuse_job_runner_up) == 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Redis is unreachable: jobs wait, and rate limits are per process."}

      - alert: LabelfuseJobsWaiting
        expr: max(labelfuse_job_queue_wait_seconds{queue="cpu"}) > 1800
        labels: {severity: ticket}
        annotations: {summary: A retraining has waited half an hour. Add a worker with --queue cpu.}

      - alert: LabelfuseJobsFailing
        expr: max by (kind) (increase(labelfuse_jobs_finished_total{status="failed"}[1h])) > 2
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.kind }} jobs keep failing. Each job's error says why."}

      - alert: LabelfuseLostItsGpu
        # Only where some replicas have CUDA and others have fallen back.
        expr: >
          labelfuse_execution_provider{provider="CPUExecutionProvider"}
          and on (job) labelfuse_execution_provider{provider="CUDAExecutionProvider"}
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} runs its models on the CPU."}

      - alert: LabelfuseStatusesBehind
        expr: max(labelfuse_status_lag_seconds) > 300
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: The change feed and the queue of next tasks are minutes behind.}

      - alert: LabelfuseDrift
        # By then a retraining has had its chance.
        expr: max by (project_id, cause) (labelfuse_drift) == 1
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Project {{ $labels.project_id }} drifts. Its progress says how."}

      - alert: LabelfuseWebhookFailing
        expr: max by (project_id) (labelfuse_webhooks_failing) > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "A webhook of project {{ $labels.project_id }} keeps failing. Its last_error says why."

      - alert: LabelfuseWebhookBehind
        expr: max by (project_id) (labelfuse_webhook_pending_changes) > 100000
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "A receiver of project {{ $labels.project_id }} is not keeping up."}
