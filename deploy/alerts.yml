groups:
  - name: dinger
    rules:
      - alert: DingerDown
        expr: up{job="dinger"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: DingerStorageFailing
        expr: dinger_storage_failing == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store results, so every match is waiting."

      - alert: DingerDiskNearlyFull
        expr: dinger_storage_low == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is below reserve_mb and refuses new rooms."

      - alert: DingerRestarting
        expr: changes(dinger_start_time_seconds[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."

      - alert: DingerFull
        expr: rate(dinger_refusals_total{code="server_full"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is turning newcomers away."

      - alert: DingerSlowResults
        expr: histogram_quantile(0.99, rate(dinger_swing_to_send_seconds_bucket[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over 50 ms to send one result in a hundred."

      - alert: DingerLoopBusy
        expr: rate(dinger_loop_lag_seconds_sum[5m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has little of its core left; add a node."

      - alert: DingerLosingDatagrams
        expr: rate(dinger_dropped_datagrams_total{reason=~"buffer_full|send_failed"}[5m]) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The kernel on {{ $labels.instance }} is dropping datagrams; see sysctl.conf."

      - alert: DingerReloadFailed
        expr: dinger_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a bad file, and would not start again with it."

      - alert: DingerWebhooksLate
        expr: dinger_webhooks_oldest_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has webhooks that the backend has not taken; see webhook_failed."

      - alert: DingerWebhooksNearLoss
        expr: dinger_webhooks_pending > 100000 or dinger_webhooks_oldest_seconds > 86400
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gives up on webhooks after a week, or beyond a million."

      - alert: DingerWebhooksDropped
        expr: increase(dinger_webhooks_dropped_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has given up on webhooks; read /admin/matches for them."

      - alert: DingerErasuresStuck
        expr: dinger_erasures_pending > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had unfinished erasures for an hour."

      - alert: DingerBrokerLost
        expr: dinger_cluster_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach NATS, and serves only its own rooms."

      - alert: DingerHistoryStale
        expr: dinger_cluster_stale_seconds > 60 and dinger_cluster_connected == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is behind JetStream, so its boards, feed and bans are old."

      - alert: DingerOutboxStuck
        expr: min_over_time(dinger_cluster_outbox[5m]) > 100
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has matches or bans that it cannot publish."

      - alert: DingerNodeSilent
        expr: dinger_cluster_nodes_silent > 0 and dinger_cluster_connected == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has stopped hearing from another node."
