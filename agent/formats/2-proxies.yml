# The default logs of proxies. A request that the proxy passed on is a call, unless its client is on
# the Internet. One that the proxy answered by itself is not.
formats:
  # `option httplog`. It has no host, so the backend's name stands for one.
  - name: haproxy
    contains: ' HTTP/'
    match: '^(?:[^ "]* )*?(?P<client_address>[\da-f.:]+):\d+ \[(?P<ts>[^\]]+)\] \S+ (?P<host>[^/ ]+)/(?:(?P<own_answer><\w+>)|[^< ]+) -?\d+/-?\d+/-?\d+/-?\d+/\+?(?P<duration>\d+) (?P<status>\d{3}) [^"]*"(?P<path>[^"]*)'
    units: {duration: ms}
    written_by: proxy
    samples:
      - line: '10.0.0.7:40000 [02/Jan/2027:12:18:54.053] egress vendor/s1 0/0/1/40/41 429 273 - - ---- 1/1/0/0/0 0/0 "GET /v1/items HTTP/1.1"'
        requests: 1
        rate_limited: 1
      - line: '10.0.0.7:40000 [02/Jan/2027:12:18:55.382] egress egress/<NOSRV> 0/-1/-1/-1/0 429 225 - - PR-- 1/1/0/0/0 0/0 "GET /v1/items HTTP/1.1"'
        requests: 0
      - line: '203.0.113.9:40000 [02/Jan/2027:12:18:54.053] web shop/s1 0/0/1/40/41 429 273 - - ---- 1/1/0/0/0 0/0 "GET /login HTTP/1.1"'
        requests: 0

  # Istio's gateway forwards a request for its client to a service in the cluster. A sidecar's own
  # calls have no X-Forwarded-For.
  - name: istio-ingress
    contains: .svc.cluster.local
    match: '^\[(?P<ts>[^\]]+)\] "(?P<path>[^"]*)" (?P<status>\d{3}) .* "[^"-]+" "[^"]*" "[^"]*" "(?P<host>[^"]*)" "[^"]*" outbound\|\S+\.svc\.cluster\.local '
    set: {inbound: true}
    written_by: proxy
    samples:
      - line: '[2027-01-02T10:00:00.120Z] "GET /login HTTP/2" 429 - via_upstream - "-" 0 20 4 3 "10.0.3.1" "curl/8" "id" "shop.example.com" "10.0.7.7:8080" outbound|80||shop.web.svc.cluster.local 10.0.1.1:1 10.0.1.1:8443 10.0.3.1:2 - -'
        requests: 0

  # Istio's format is Envoy's, with more columns after the flags and at the end.
  - name: envoy
    contains: ' HTTP/'
    match: '^\[(?P<ts>[^\]]+)\] "(?P<path>[^"]*)" (?P<status>\d{3}) \S+ (?:[^" ]+ [^" ]+ )?(?:"[^"]*" )*\d+ \d+ (?P<duration>\d+) \S+ "(?P<client_address>[^"]*)" "[^"]*" "[^"]*" "(?P<host>[^"]*)" (?:(?P<own_answer>"-")|"[^"]*")(?: (?P<inbound>inbound\|))?'
    units: {duration: ms}
    written_by: proxy
    samples:
      - line: '[2027-01-02T10:00:00.120Z] "GET /v1/items HTTP/1.1" 429 - 0 120 41 40 "-" "worker/1" "id" "api.example.com" "198.51.100.5:443"'
        requests: 1
        rate_limited: 1
      - line: '[2027-01-02T10:00:00.120Z] "GET /v1/items HTTP/1.1" 429 RL local_rate_limited - "-" 0 18 0 - "-" "worker/1" "id" "api.example.com" "-" outbound|443||api.example.com - 198.51.100.5:443 10.0.0.7:1 - default'
        requests: 0
      - line: '[2027-01-02T10:00:00.120Z] "GET /v1/items HTTP/1.1" 429 - via_upstream - "-" 0 120 41 40 "-" "worker/1" "id" "shop" "10.0.0.7:8080" inbound|8080|| 127.0.0.6:1 10.0.0.7:8080 10.0.0.8:1 - default'
        requests: 0

  - name: envoy-json-inbound
    when: {upstream_cluster: 'inbound|*'}
    set: {inbound: true}
    samples:
      - {line: '{"upstream_cluster":"inbound|80||","path":"/login","response_code":429}', requests: 0}

  - name: envoy-json-own-limit
    when: {response_flags: '*RL*'}
    set: {own_answer: true}
    samples:
      - {line: '{"authority":"api.example.com","path":"/v1","response_code":429,"response_flags":"RL"}', requests: 0}

  - name: envoy-json-own-answer
    in: response_code_details
    match: 'rate_limited|^direct_response|^route_not_found|_denied'
    set: {own_answer: true}
    samples:
      - {line: '{"path":"/v1","response_code":429,"response_code_details":"local_rate_limited"}', requests: 0}

  - name: squid
    contains: ' TCP_'
    match: '^(?P<ts>\d{10}\.\d{3}) +(?P<duration>\d+) (?P<client_address>\S+) \w+/(?P<status>\d{3}) \d+ (?P<method>[A-Z]+) (?P<url>\S+) \S+ (?P<own_answer>(?:HIER_)?NONE/)?'
    units: {duration: ms}
    written_by: proxy
    samples:
      - line: '1798892345.560     41 10.0.0.7 TCP_MISS/429 410 GET http://api.example.com/v1/items - HIER_DIRECT/198.51.100.5 application/json'
        requests: 1
        rate_limited: 1
      - line: '1798892346.876      3 10.0.0.7 TCP_TUNNEL/200 257 CONNECT api.example.com:443 - HIER_DIRECT/198.51.100.5 -'
        requests: 0
      - line: '1798892347.084      0 10.0.0.7 TCP_DENIED/403 3453 GET http://api.example.com/admin - HIER_NONE/- text/html'
        requests: 0

  # Caddy's log does not show its upstream, so only a browser gives an inbound request away.
  - name: caddy-browser
    when: {logger: 'http.log.access*', request.headers.User-Agent: 'Mozilla/*'}
    set: {inbound: true}
    samples:
      - line: '{"logger":"http.log.access","request":{"uri":"/login","headers":{"User-Agent":["Mozilla/5.0"]}},"status":429,"resp_headers":{}}'
        requests: 0

  - name: traefik-ingress
    when: {RouterName: '*@kubernetes*'}
    set: {inbound: true}
    samples:
      - {line: '{"RouterName":"web-shop@kubernetes","RequestPath":"/login","DownstreamStatus":429,"OriginStatus":429}', requests: 0}

  - name: traefik-own-answer
    when: {DownstreamStatus: '*'}
    unless: {OriginStatus: '*'}
    set: {own_answer: true}
    samples:
      - {line: '{"RequestHost":"api.example.com","RequestPath":"/v1/items","DownstreamStatus":429}', requests: 0}
