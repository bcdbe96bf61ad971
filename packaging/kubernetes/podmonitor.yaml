# Add the labels that your Prometheus's podMonitorSelector asks for.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: throttlewatch
  labels:
    app.kubernetes.io/name: throttlewatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: throttlewatch
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      # `namespace` and `service` must stay the workload's.
      honorLabels: true
      relabelings:
        # The counters are the node's, so a new agent pod goes on with the same series.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: labeldrop, regex: namespace|pod|container|endpoint}
