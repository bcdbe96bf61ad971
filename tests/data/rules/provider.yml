# Several services at one provider, and an account with no credit.
rule_files: [../../../alert-rules/throttlewatch.rules.yml]
evaluation_interval: 1m
group_eval_order: [throttlewatch, throttlewatch-trends, throttlewatch-agent]
tests:
  - name: the services are counted and named, but for one that is out of credit
    interval: 1m
    input_series:
      - series: throttlewatch_requests_total{instance="h1",service="s",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h1",service="s",api="a",provider="p",model="m"}
        values: 0+10x20
      - series: throttlewatch_ratio_known{instance="h1",service="s",api="a",provider="p",model="m"}
        values: 1x20
      - series: throttlewatch_requests_total{instance="h1",service="t",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h1",service="t",api="a",provider="p",model="m"}
        values: 0+2x20
      - series: throttlewatch_ratio_known{instance="h1",service="t",api="a",provider="p",model="m"}
        values: 1x20
      - series: throttlewatch_requests_total{instance="h1",service="healthy",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h1",service="healthy",api="a",provider="p",model="m"}
        values: 0+0x20
      - series: throttlewatch_ratio_known{instance="h1",service="healthy",api="a",provider="p",model="m"}
        values: 1x20
      - series: throttlewatch_requests_total{instance="h1",service="broke",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h1",service="broke",api="a",provider="p",model="m"}
        values: 0+100x20
      - series: throttlewatch_ratio_known{instance="h1",service="broke",api="a",provider="p",model="m"}
        values: 1x20
      - series: throttlewatch_out_of_credit_total{instance="h1",service="broke",api="a",provider="p",model="m"}
        values: 0+100x20
    alert_rule_test:
      - alertname: RateLimitProviderRatioHigh
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, provider: p}
            exp_annotations:
              summary: p is refusing 2 services at over 1%
              description: "Refused in the last 5 minutes: s 10%, t 2%. Models: m"
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#ratelimitproviderratiohigh
      - alertname: RateLimitOutOfCredit
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, service: broke, provider: p}
            exp_annotations:
              summary: broke is out of credit at p
              description: >-
                The account needs a payment, not a slower caller: add credit at the provider, or raise
                the account's spending limit. Retries cannot succeed.
              runbook_url: /usr/share/doc/throttlewatch/runbooks.md#ratelimitoutofcredit

  - name: one service on two hosts is not a provider's fault
    interval: 1m
    input_series:
      - series: throttlewatch_requests_total{instance="h1",service="s",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h1",service="s",api="a",provider="p",model="m"}
        values: 0+10x20
      - series: throttlewatch_ratio_known{instance="h1",service="s",api="a",provider="p",model="m"}
        values: 1x20
      - series: throttlewatch_requests_total{instance="h2",service="s",api="a",provider="p",model="m",code="200"}
        values: 0+100x20
      - series: throttlewatch_rate_limited_total{instance="h2",service="s",api="a",provider="p",model="m"}
        values: 0+10x20
      - series: throttlewatch_ratio_known{instance="h2",service="s",api="a",provider="p",model="m"}
        values: 1x20
    alert_rule_test:
      - alertname: RateLimitProviderRatioHigh
        eval_time: 5m
        exp_alerts: []
