# A whole Alertmanager config for throttlewatch's alerts. Put your own receiver in, then:
#
#   prometheus-alertmanager --config.file=alert-rules/alertmanager.example.yml
#
# To add to a config of your own, copy the entries under routes and inhibit_rules.
route:
  receiver: on-call
  # One message for a service, however many of its APIs are refused.
  group_by: [service, namespace]
  # Keep it longer than Prometheus's evaluation_interval, so that a critical alert which comes one
  # evaluation after its warning is in time for the first message.
  group_wait: 30s
  group_interval: 2m
  repeat_interval: 4h
  routes:
    # Someone else usually pays the bills, so this is a message of its own.
    - matchers: [alertname = RateLimitOutOfCredit]
      group_by: [alertname, provider]
    # One message for a provider, however many services it refuses.
    - matchers: [alertname =~ "RateLimit.+", provider != ""]
      group_by: [provider]

receivers:
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:8080/alerts

# A label that both alerts lack counts as equal, so each rule names the alerts that it is for.
# RateLimitLowered and RateLimitOutOfCredit name a cause, and are never hidden.
inhibit_rules:
  - source_matchers: [alertname = RateLimitOutOfCredit]
    target_matchers:
      [alertname =~ "RateLimit.+", alertname !~ "RateLimitLowered|RateLimitOutOfCredit"]
    equal: [service, provider, key_id, cluster, namespace, env, environment]

  # A provider's alert lists the services, so their own alerts would add nothing.
  - source_matchers: [alertname = RateLimitProviderRatioHigh, severity = critical]
    target_matchers: [alertname =~ "RateLimit(RatioHigh|RatioHighSlow|Retr.+|QuotaRunningOut)"]
    equal: [provider, cluster, env, environment]

  - source_matchers: [alertname = RateLimitProviderRatioHigh, severity = critical]
    target_matchers: [alertname = RateLimitProviderRatioHigh, severity = warning]
    equal: [provider, cluster, env, environment]

  - source_matchers: [alertname = RateLimitProviderRatioHigh, severity = warning]
    target_matchers: [alertname =~ "RateLimitRatioHigh|RateLimitRatioHighSlow", severity = warning]
    equal: [provider, cluster, env, environment]

  # Add the agent's extra labels, such as `version`, to keep one's alert from hiding another's.
  - source_matchers: [alertname = RateLimitRatioHigh, severity = critical]
    target_matchers: [alertname =~ "RateLimit.+", alertname != RateLimitLowered, severity = warning]
    equal: [service, api, provider, model, key_id, cluster, namespace, env, environment]

  - source_matchers: [alertname = RateLimitServiceRatioHigh, severity = critical]
    target_matchers: [alertname =~ "RateLimit.+", alertname != RateLimitLowered, severity = warning]
    equal: [service, cluster, namespace, env, environment]

  - source_matchers: [alertname = ThrottlewatchDown, severity = critical]
    target_matchers: [alertname =~ "Throttlewatch.+", severity = warning]
    equal: [job, instance]
