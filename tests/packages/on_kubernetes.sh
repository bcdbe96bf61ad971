#!/usr/bin/env bash
# Runs the image as the DaemonSet would, on a made-up node's logs, and has a real API server accept
# the manifests. Run it as root, in a network namespace of its own.
#   unshare --net on_kubernetes.sh PACKAGES KUBERNETES_PROGRAMS
set -euo pipefail
# shellcheck source=tests/packages/checks.sh
. "$(dirname "$0")/checks.sh"

source=$(realpath "$(dirname "$0")/../..")
PATH="$2:$PATH"
work=$(mktemp -d)
started=()
trap '[ ${#started[@]} -eq 0 ] || kill -KILL "${started[@]}"; wait 2>/dev/null; rm -rf --one-file-system "$work"' EXIT
ip link set lo up

kubectl() {
  command kubectl --kubeconfig /dev/null --cache-dir "$work/cache" --server https://127.0.0.1:6443 \
    --insecure-skip-tls-verify --token dummy "$@"
}

start_api_server() {
  etcd --data-dir "$work/etcd" >"$work/etcd.txt" 2>&1 &
  started+=($!)
  openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
  echo dummy,admin,1,system:masters >"$work/tokens.csv"
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$work/certificates" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --service-cluster-ip-range 10.96.0.0/24 --token-auth-file "$work/tokens.csv" \
    --service-account-issuer test --service-account-key-file "$work/accounts.key" \
    --service-account-signing-key-file "$work/accounts.key" >"$work/api-server.txt" 2>&1 &
  started+=($!)
}

is_ready() { kubectl get --raw /readyz >/dev/null 2>&1; }

# The Prometheus Operator's own definitions are not packaged, so these accept any spec.
define_kind() {
  local plural="${1,,}s"
  kubectl apply -f - >/dev/null <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $plural.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: $1, plural: $plural}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
END
  eventually kubectl get "$plural" >/dev/null 2>&1
}

# The container gets what the API server holds: the DaemonSet's arguments and mounts, and its config.
start_container() {
  local pod
  mkdir "$work/image" "$work/config" "$work/state"
  tar -xf "$1"/*.oci.tar -C "$work/image"
  umoci unpack --image "$work/image:$(umoci list --layout "$work/image")" "$work/bundle"
  pod=$(kubectl -n throttlewatch get daemonset throttlewatch -o json | jq .spec.template.spec)
  kubectl -n throttlewatch get configmap "$(jq -r '.volumes[0].configMap.name' <<<"$pod")" -o json |
    jq -r '.data["throttlewatch.yml"]' >"$work/config/throttlewatch.yml"
  jq --argjson container "$(jq '.containers[0]' <<<"$pod")" --arg work "$work" '
    .process.terminal = false
    | .process.args = [.process.args[0]] + $container.args
    | .process.user = {uid: $container.securityContext.runAsUser, gid: $container.securityContext.runAsGroup}
    | .process.capabilities = {}
    | .root.readonly = $container.securityContext.readOnlyRootFilesystem
    | .linux.namespaces |= map(select(.type != "network"))
    | del(.linux.resources, .process.rlimits)
    | .mounts |= map(select(.type != "cgroup"))
    | .mounts += [$container.volumeMounts[] | {destination: .mountPath, type: "bind",
        source: "\($work)/\(.name)", options: ["bind", if .readOnly then "ro" else "rw" end]}]
  ' "$work/bundle/config.json" >"$work/config.json"
  mv "$work/config.json" "$work/bundle"
  runc --root "$work/runc" run --bundle "$work/bundle" \
    --pid-file "$work/pid" agent </dev/null >"$work/agent.txt" 2>&1 &
  eventually test -s "$work/pid" || { cat "$work/agent.txt" && return 1; }
  started+=("$(<"$work/pid")")
}

page() { curl -sf --noproxy '*' "http://127.0.0.1:19429$1"; }
has_refusals() { grep -qE "^throttlewatch_rate_limited_total\{service=\"$2\".*namespace=\"$1\".* $3\$" <<<"$(page /metrics)"; }

start_api_server
check "the API server starts" eventually is_ready
define_kind PodMonitor
define_kind PrometheusRule
check "it accepts the manifests, with no warning" \
  kubectl apply --validate=strict --warnings-as-errors -k "$source/packaging/kubernetes"

mkdir "$work/pod-logs"
check "the image starts with no capability" start_container "$1"
check "it answers its probes" eventually page /-/ready
(umask 077 && "$source/tests/data/write_node_logs.sh" "$work/pod-logs")
check "it counts a Deployment's refusals" eventually has_refusals prod checkout 20
check "and a CronJob's" eventually has_refusals prod invoices 6
check "apart from another namespace's" eventually has_refusals staging checkout 0
check "and saves its state" test -s "$work/state/state"
