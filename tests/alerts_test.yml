# For `promtool test rules`. A check without samples expects no alert.
rule_files: [../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    name: One server of two is enough
    input_series:
      - {series: 'regatta_database_up{instance="a"}', values: 1 0x20}
      - {series: 'regatta_database_up{instance="b"}', values: 1x9 0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaDown", alertstate="firing"})
        eval_time: 9m
      - expr: count(ALERTS{alertname="RegattaDown", alertstate="firing"})
        eval_time: 13m
        exp_samples: [{value: 1}]

  - interval: 1m
    name: A lost agent, but neither a restart nor a laptop
    input_series:
      - {series: 'regatta_agent_up{machine="p3", expected="true"}', values: 1 0 0 1x6 0x10}
      - {series: 'regatta_agent_up{machine="m1", expected="false"}', values: 0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaAgentLost", alertstate="firing"})
        eval_time: 9m
      - expr: count(ALERTS{alertname="RegattaAgentLost", alertstate="firing", machine="p3"})
        eval_time: 16m
        exp_samples: [{value: 1}]

  - interval: 1m
    name: A queue stalls only once nothing runs or ends
    input_series:
      - {series: 'regatta_queue_oldest_seconds', values: 0+60x90}
      - {series: 'regatta_runs{state="running"}', values: 1x20 0x70}
      - {series: 'regatta_runs_finished_total', values: 0x20 1+1x20 21x50}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaQueueStalled", alertstate="firing"})
        eval_time: 19m
      - expr: count(ALERTS{alertname="RegattaQueueStalled", alertstate="firing"})
        eval_time: 40m
      - expr: count(ALERTS{alertname="RegattaQueueStalled", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{value: 1}]

  - interval: 1m
    name: A tick that is late, and one that made no job
    input_series:
      - {series: 'regatta_schedule_next_tick_timestamp_seconds{schedule="late"}', values: 60x20}
      - {series: 'regatta_schedule_last_tick_missed{schedule="failing"}', values: 0x9 1x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaScheduleMissed", alertstate="firing"})
        eval_time: 5m
      - expr: count(ALERTS{alertname="RegattaScheduleMissed", alertstate="firing", schedule="late"})
        eval_time: 8m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="RegattaScheduleMissed", alertstate="firing", schedule="failing"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - interval: 1m
    name: One alert for a finding, though the reporting server changes
    input_series:
      - {series: 'regatta_findings_open{instance="a"}', values: 0 1 1 1 stale}
      - {series: 'regatta_findings_open{instance="b"}', values: _ _ _ 1 1 0}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaRegression", alertstate="firing"})
        eval_time: 0m
      - expr: count(ALERTS{alertname="RegattaRegression", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="RegattaRegression", alertstate="firing"})
        eval_time: 5m

  - interval: 1m
    name: Lasting throttling, but not a moment of it
    input_series:
      - {series: 'regatta_device_throttled_ratio{machine="pc", device="cuda:0"}', values: 0x9 1 0x19 1x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RegattaThrottling", alertstate="firing"})
        eval_time: 25m
      - expr: count(ALERTS{alertname="RegattaThrottling", alertstate="firing", device="cuda:0"})
        eval_time: 40m
        exp_samples: [{value: 1}]

  - interval: 1m
    name: New errors, but neither old ones, corrected ones, a driver's reload nor a few replays
    input_series:
      - {series: 'regatta_device_errors_total{machine="a", device="cuda:0", kind="ecc_uncorrected"}', values: 4x5 0x14 1x10}
      - {series: 'regatta_device_errors_total{machine="a", device="cuda:0", kind="ecc_corrected"}', values: 0+5x30}
      - {series: 'regatta_device_errors_total{machine="a", device="cuda:0", kind="pcie_replays"}', values: 0+2x19 100+50x10}
      - {series: 'regatta_device_needs_reset{machine="a", device="cuda:0"}', values: 0x20 1x10}
      - {series: 'regatta_device_health{machine="a", device="cuda:0", verdict="warn"}', values: 1x20 stale}
      - {series: 'regatta_device_health{machine="a", device="cuda:0", verdict="fail"}', values: _x21 1x9}
    promql_expr_test:
      - expr: count(ALERTS{machine="a", alertstate="firing"})
        eval_time: 18m
      - expr: count(ALERTS{machine="a", alertstate="firing"})
        eval_time: 29m
        exp_samples: [{value: 4}]

  - interval: 1m
    name: A machine that has not ended at once, and a provider that stays unwatched but not one failed list
    input_series:
      - {series: 'regatta_rental_overdue{rental="7", provider="aws"}', values: _x4 1x5 stale}
      - {series: 'regatta_provider_watched{provider="aws"}', values: 1 0 1x10 0x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{provider="aws", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="RegattaRentalOverdue"}', value: 1}]
      - expr: count by (alertname) (ALERTS{provider="aws", alertstate="firing"})
        eval_time: 15m
      - expr: count by (alertname) (ALERTS{provider="aws", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{labels: '{alertname="RegattaProviderUnwatched"}', value: 1}]
