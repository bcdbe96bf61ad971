# The forecast of a quota. Time starts at 0, so a reset of 3600 is at 60 minutes.
rule_files: [../../../alert-rules/throttlewatch.rules.yml]
evaluation_interval: 1m
group_eval_order: [throttlewatch, throttlewatch-trends, throttlewatch-agent]
tests:
  - name: a quota that two hosts see is not doubled
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 1200-60x20
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 3600x20
      - series: throttlewatch_quota_limit{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 5000x20
      - series: throttlewatch_quota_remaining{job="tw",instance="h2",service="s",api="a",dimension="requests"}
        values: 1200-60x20
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h2",service="s",api="a",dimension="requests"}
        values: 3600x20
      - series: throttlewatch_quota_limit{job="tw",instance="h2",service="s",api="a",dimension="requests"}
        values: 5000x20
    alert_rule_test:
      - alertname: RateLimitQuotaRunningOut
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, service: s, api: a, dimension: requests}
            exp_annotations:
              summary: s is running out of requests quota on a
              description: >-
                At the pace of the last 10 minutes it will be gone in 15m 0s, which is before it
                resets.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#ratelimitquotarunningout

  - name: no limit need be logged
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 1200-60x20
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 3600x20
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="RateLimitQuotaRunningOut",alertstate="firing",severity="warning",service="s",api="a",dimension="requests"}
            value: 1

  - name: the reset comes just in time
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 1200-60x20
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 1190x20
      - series: throttlewatch_quota_limit{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 5000x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        eval_time: 10m
        exp_samples: []

  - name: over half an hour is left
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 1200-29x20
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 7200x20
      - series: throttlewatch_quota_limit{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 5000x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        eval_time: 10m
        exp_samples: []

  - name: over a quarter is left
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 3000-170x10
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 3600x20
      - series: throttlewatch_quota_limit{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 5000x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[10m])
        eval_time: 10m
        exp_samples: []

  - name: a quota that refills each minute is left to the ratio
    interval: 1m
    input_series:
      - series: throttlewatch_quota_remaining{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 8 4 2 1 0x3
      - series: throttlewatch_quota_reset_timestamp_seconds{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 60+60x20
      - series: throttlewatch_quota_limit{job="tw",instance="h1",service="s",api="a",dimension="requests"}
        values: 5000x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[6m])
        eval_time: 6m
        exp_samples: []
