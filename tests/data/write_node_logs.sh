#!/usr/bin/env bash
# Appends a few minutes of a made-up Kubernetes node's logs, written by a model, under FOLDER.
# Only checkout in prod (20 of 100) and the invoices CronJob (6 of 12) are being refused.
#   write_node_logs.sh FOLDER
set -euo pipefail
pods=$1
now=$(date -u +%Y-%m-%dT%H:%M:%S.%NZ)
uid=0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0

# write NAMESPACE POD CONTAINER COUNT LINE
write() {
  local folder="$pods/$1_$2_$uid/$3" i
  mkdir -p "$folder"
  for ((i = 0; i < $4; i++)); do echo "$now stdout F ${5//@N/$i}"; done >>"$folder/0.log"
}

call() { echo "{\"level\":30,\"name\":\"logger\",\"url\":\"https://pay.example.com/v1/charges\",\"status\":$1}"; }
# The old and the new pod of a rollout, and the same workload in another namespace.
write prod checkout-7d9f8b6c5d-x2k4p app 40 "$(call 200)"
write prod checkout-5c6b7f9d84-q8w7z app 40 "$(call 200)"
write prod checkout-5c6b7f9d84-q8w7z app 20 "$(call 429)"
write prod checkout-5c6b7f9d84-q8w7z app 1 'Error: Request failed with status code 429'
write staging checkout-66f7c8d9b4-m5n6p app 100 "$(call 200)"

httpx() { echo "INFO:httpx:HTTP Request: POST https://llm.example.com/chat \"HTTP/1.1 $1\""; }
for run in 29981160-h7j9k 29981175-b2c4d; do
  write prod "invoices-$run" job 3 "$(httpx '200 OK')"
  write prod "invoices-$run" job 3 "$(httpx '429 Too Many Requests')"
done
write prod search-0 app 50 "$(httpx '200 OK')"

# The rest refuse their own clients, or only make noise.
write ingress-nginx ingress-nginx-controller-6d4b8c9f7b-r4t5v controller 300 \
  '203.0.113.@N - - [02/Jan/2027:10:00:00 +0000] "GET /p/@N HTTP/1.1" 429 162 "-" "curl/8" 80 0.001 [prod-web-80] [] 10.1.0.7:8080 162 0.001 429 abc@N'
write edge traefik-8b7c6d5f49-k2l4m traefik 50 \
  '{"ClientHost":"10.0.0.9","RequestPath":"/p/@N","DownstreamStatus":429,"OriginStatus":429,"ServiceName":"web"}'
write prod web-58d9c7b6f4-z9x8w nginx 300 \
  '10.1.0.3 - - [02/Jan/2027:10:00:00 +0000] "GET /item-@N HTTP/1.1" 429 162 "-" "kube-probe/1.33"'
write prod api-69c8d7b5f4-v7b6n app 300 '{"msg":"request","method":"GET","path":"/users/u@N/feed","status":429}'
write prod api-69c8d7b5f4-v7b6n istio-proxy 20 "$(call 429)"
write kube-system kube-proxy-w6x7z kube-proxy 100 \
  'I0102 10:00:00.000000       1 request.go:697] Waited for 1.04s due to client-side throttling, not priority and fairness, request: GET:https://10.96.0.1:443/api/v1/nodes/n@N'
write kube-system coredns-674b8bbfcf-5j7kq coredns 100 \
  '[INFO] 10.1.0.7:429 - 429 "A IN n@N.prod.svc.cluster.local. udp 54 false 512" NXDOMAIN qr,aa,rd 147 0.000429s'
write kube-system kube-apiserver-node-1 kube-apiserver 100 \
  'I0102 10:00:00.000000       1 httplog.go:134] "HTTP" verb="GET" URI="/api/v1/pods/p@N" latency="1ms" userAgent="kubectl/v1.33" srcIP="10.0.0.4:5120" resp=429'
write throttlewatch throttlewatch-n4p5q throttlewatch 10 \
  'warning: CRITICAL RateLimitRatioHigh: checkout is rate limited: 429 Too Many Requests'
