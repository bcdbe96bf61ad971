# The config of the agent on each node. docs/configuration.md has every key.
inputs:
  # The kubelet's folders are named NAMESPACE_POD_UID.
  - path: /var/log/pods/*/*/*.log
    exclude:
      # The agent's own log tells of refusals, which must not count as more of them.
      - /var/log/pods/*_throttlewatch-*/throttlewatch/*
      # An ingress logs the requests that the cluster served. Add yours if it has another name.
      - /var/log/pods/*{ingress,_traefik-,_kong-,_envoy-,_contour-}*/*/*
      # A mesh's sidecar would tell of each call a second time.
      - /var/log/pods/*/{istio-proxy,linkerd-proxy}/*

web:
  listen_address: ":19429"

udp: "off"

state:
  dir: /var/lib/throttlewatch
