# One agent on each node, reading every pod's log. docs/kubernetes.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: throttlewatch

resources:
  - namespace.yaml
  - daemonset.yaml
  # These two need the Prometheus Operator. The second is the PrometheusRule.
  - podmonitor.yaml
  - ../../alert-rules

# The ConfigMap's name changes with its contents, so a new config rolls the agents.
configMapGenerator:
  - name: throttlewatch
    files: [throttlewatch.yml]

images:
  - name: throttlewatch
    newName: throttlewatch  # where you have pushed it
    newTag: 0.2.0
