apiVersion: v1
kind: Namespace
metadata:
  name: throttlewatch
  labels:
    # Only this level of Pod Security allows a hostPath volume. The pod itself is not privileged.
    pod-security.kubernetes.io/enforce: privileged
