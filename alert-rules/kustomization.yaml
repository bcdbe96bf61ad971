# Lets packaging/kubernetes, or a kustomization of your own, include the PrometheusRule.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [throttlewatch.prometheusrule.yml]
