# tests/alerts_test.yml tests these.
groups:
  - name: regatta
    rules:
      - alert: RegattaDown
        expr: absent(regatta_database_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No server answers and has its database."

      - alert: RegattaAgentLost
        expr: max by (machine) (regatta_agent_up{expected="true"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.machine }} is offline. `regatta drain` or `regatta agents remove` ends this alert."

      - alert: RegattaQueueStalled
        expr: >-
          max(regatta_queue_oldest_seconds) > 900 and max(max_over_time(regatta_runs{state="running"}[15m])) == 0
          unless sum(increase(regatta_runs_finished_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Runs are waiting, and none has run for 15 minutes."

      - alert: RegattaScheduleMissed
        expr: >-
          max by (schedule) (regatta_schedule_last_tick_missed) == 1
          or time() - max by (schedule) (regatta_schedule_next_tick_timestamp_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schedule }} missed a tick. `regatta schedule show` says why."

      - alert: RegattaRegression
        expr: max(regatta_findings_open) > 0
        labels: {severity: warning}
        annotations:
          summary: "A benchmark got worse, and reruns confirmed it. See `regatta regressions`."

      - alert: RegattaThrottling
        expr: max by (machine, device) (avg_over_time(regatta_device_throttled_ratio[10m])) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Heat or its power supply slows {{ $labels.device }} of {{ $labels.machine }}."

      - alert: RegattaDeviceErrors
        expr: >-
          max by (machine, device, kind) (increase(regatta_device_errors_total{kind=~"ecc_uncorrected|remapped_rows|xid_events"}[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.machine }} counted new {{ $labels.kind }}. Check it with `regatta health`."

      - alert: RegattaLinkErrors
        expr: >-
          max by (machine, device, kind) (rate(regatta_device_errors_total{kind=~"fabric_errors|pcie_replays"}[10m])) * 60 > 8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.machine }} keeps counting {{ $labels.kind }}. Check it with `regatta health`."

      - alert: RegattaDeviceNeedsReset
        expr: max by (machine, device) (regatta_device_needs_reset == 1 or regatta_device_remap_failed == 1)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.machine }} has bad memory, or its driver asks for a reset."

      - alert: RegattaRentalOverdue
        expr: max by (rental, provider) (regatta_rental_overdue) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.provider }} has not said that rental {{ $labels.rental }} has ended, so it may still be billed."

      - alert: RegattaProviderUnwatched
        expr: max by (provider) (regatta_provider_watched) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} is paused or cannot be listed, so the server ends none of its machines. See `regatta provider list`."

      - alert: RegattaUnhealthy
        expr: max by (machine, device) (regatta_device_health{verdict="fail"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.machine }} failed its latest health check. A check that passes ends this alert."
