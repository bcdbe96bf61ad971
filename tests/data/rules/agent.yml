# The alerts on the agent itself.
rule_files: [../../../alert-rules/throttlewatch.rules.yml]
evaluation_interval: 1m
group_eval_order: [throttlewatch, throttlewatch-trends, throttlewatch-agent]
tests:
  - name: an agent that stays down is remembered, whatever its job is called
    interval: 1m
    input_series:
      - series: up{job="tw",instance="h1"}
        values: 1x2 0x80
      - series: throttlewatch_build_info{job="tw",instance="h1",version="1"}
        values: 1x2 stale
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 7m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 75m
        exp_samples:
          - labels: ALERTS{alertname="ThrottlewatchDown",alertstate="firing",severity="critical",job="tw",instance="h1"}
            value: 1
    alert_rule_test:
      - alertname: ThrottlewatchDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: tw, instance: h1}
            exp_annotations:
              summary: throttlewatch on h1 is down
              description: >-
                No scrape of it has succeeded for 5 minutes, so its host's callers raise no
                alerts.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchdown

  - name: a stuck input is named
    interval: 1m
    input_series:
      - series: throttlewatch_input_stuck{instance="h1",input="/mnt/a.log"}
        values: 0 1x4
      - series: throttlewatch_input_stuck{instance="h1",input="/var/b.log"}
        values: 0x5
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="ThrottlewatchInputStuck",alertstate="firing",severity="critical",instance="h1",input="/mnt/a.log"}
            value: 1

  - name: one that never answered is known by its job
    interval: 1m
    input_series:
      - series: up{job="throttlewatch",instance="h1"}
        values: 0x9
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="ThrottlewatchDown",alertstate="firing",severity="critical",job="throttlewatch",instance="h1"}
            value: 1

  - name: 4 minutes down, a removed target and another exporter are quiet
    interval: 1m
    input_series:
      - series: up{job="tw",instance="h1"}
        values: 1x2 0x3 1x9
      - series: throttlewatch_build_info{job="tw",instance="h1",version="1"}
        values: 1x2 stale _x3 1x9
      - series: up{job="tw",instance="h2"}
        values: 1x2 stale
      - series: throttlewatch_build_info{job="tw",instance="h2",version="1"}
        values: 1x2 stale
      - series: up{job="node",instance="h1"}
        values: 1x2 0x12
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[14m])
        eval_time: 14m
        exp_samples: []

  - name: each kind of loss is named
    interval: 1m
    input_series:
      - series: throttlewatch_udp_dropped_total{job="tw",instance="h1"}
        values: 0x15 40x9
      - series: throttlewatch_input_gaps_total{job="tw",instance="h1"}
        values: 0x15 1x9
      - series: throttlewatch_lines_total{job="tw",instance="h1",result="oversized"}
        values: 0x15 2x9
      - series: throttlewatch_input_errors{job="tw",instance="h1",input="app.log"}
        values: 0x15 3x9
    alert_rule_test:
      - alertname: ThrottlewatchLosingInput
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, job: tw, instance: h1, loss: dropped datagrams}
            exp_annotations:
              summary: throttlewatch on h1 is losing input
              description: >-
                Its counts are too low. In the last 15 minutes, dropped datagrams: 40.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchlosinginput
          - exp_labels: {severity: warning, job: tw, instance: h1, loss: vanished files}
            exp_annotations:
              summary: throttlewatch on h1 is losing input
              description: >-
                Its counts are too low. In the last 15 minutes, vanished files: 1.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchlosinginput
          - exp_labels: {severity: warning, job: tw, instance: h1, loss: oversized lines}
            exp_annotations:
              summary: throttlewatch on h1 is losing input
              description: >-
                Its counts are too low. In the last 15 minutes, oversized lines: 2.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchlosinginput
          - exp_labels: {severity: warning, job: tw, instance: h1, loss: unreadable paths, input: app.log}
            exp_annotations:
              summary: throttlewatch on h1 is losing input
              description: >-
                Its counts are too low. In the last 15 minutes, unreadable paths: 3.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchlosinginput

  - name: old drops, stack traces and a briefly unreadable file are quiet
    interval: 1m
    input_series:
      - series: throttlewatch_udp_dropped_total{job="tw",instance="h1"}
        values: 40x9
      - series: throttlewatch_lines_total{job="tw",instance="h1",result="malformed"}
        values: 0+50x9
      - series: throttlewatch_input_errors{job="tw",instance="h1",input="app.log"}
        values: 0 1x3 0x5
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[9m])
        eval_time: 9m
        exp_samples: []

  - name: overflow warns
    interval: 1m
    input_series:
      - series: throttlewatch_overflow_total{job="tw",instance="h1",kind="caller"}
        values: 0x15 25x9
    alert_rule_test:
      - alertname: ThrottlewatchOverflowing
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, job: tw, instance: h1, kind: caller}
            exp_annotations:
              summary: throttlewatch on h1 has no room for another caller
              description: >-
                25 events in the last 15 minutes were folded together. Totals are exact, but those
                events cannot be told apart.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#throttlewatchoverflowing

  - name: old overflow is quiet, across a reset too
    interval: 1m
    input_series:
      - series: throttlewatch_overflow_total{job="tw",instance="h1",kind="caller"}
        values: 25x3 0x5
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[9m])
        eval_time: 9m
        exp_samples: []
