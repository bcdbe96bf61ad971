# What servers and load balancers write about the requests that they serve. These lines count only
# on an input with `inbound: true`.
formats:
  - name: aws-load-balancer
    contains: ' HTTP/'
    match: '^(?:\w+ )?(?P<ts>\d{4}-\S+Z) \S+ \S+:\d+ \S+ (?:-?[\d.]+ ){3}(?P<status>\d{3}) \S+ \d+ \d+ "[A-Z]+ (?P<url>\S+)'
    set: {inbound: true}
    samples:
      - line: 'https 2027-01-02T10:00:00.120Z app/shop/01 192.0.2.10:40000 10.0.0.5:80 0.000 0.040 0.000 429 429 30 120 "GET https://shop.example.com:443/login HTTP/1.1"'
        requests: 0

  # The common and combined formats of nginx, Apache, ingress-nginx, Traefik and gunicorn, and the
  # lines of Uvicorn, Flask and Django, all quote the request and then give the status.
  - name: access-log
    contains: ' HTTP/'
    match: '(?:\[(?P<ts>\d\d/\w{3}/\d{4}:[^\]]+)\] )?"(?P<path>[A-Z]+ \S+ HTTP/[\d.]+)" (?:status: )?(?P<status>\d{3})\b'
    set: {inbound: true}
    samples:
      - {line: '192.0.2.10 - - [02/Jan/2027:10:00:00 +0000] "GET /login HTTP/1.1" 429 120 "-" "curl/8"', requests: 0}
      - {line: 'INFO:     10.0.0.7:51234 - "POST /login HTTP/1.1" 429 Too Many Requests', requests: 0}

  - name: gin
    contains: '[GIN] '
    match: '\[GIN\] [^|]*\| *(?P<status>\d{3}) *\|.*\| *[A-Z]+ +"?(?P<path>[^" ]+)'
    set: {inbound: true}
    samples:
      - {line: '[GIN] 2027/01/02 - 10:00:00 | 429 |  41.2µs |  10.0.0.7 | POST     "/login"', requests: 0}

  - name: rails
    contains: 'Completed '
    match: 'Completed (?P<status>\d{3}) [A-Za-z ]+ in (?P<duration>\d+ms)'
    set: {inbound: true}
    samples:
      - {line: 'I, [2027-01-02T10:00:00.120 #7]  INFO -- : Completed 429 Too Many Requests in 2ms', requests: 0}

  # pino-http and Fastify. A program's own call may have the same message, but says whom it called.
  - name: pino-http
    contains: 'request completed'
    match: '^request completed$'
    unless: {api: '*', host: '*'}
    set: {inbound: true}
    samples:
      - {line: '{"msg":"request completed","res":{"statusCode":429},"responseTime":3}', requests: 0}

  - name: aspnet-json
    in: Category
    match: &aspnet '^(?:Microsoft|Serilog)\.AspNetCore\.'
    when: {status: '*'}
    set: {inbound: true}
    samples:
      - {line: '{"Category":"Microsoft.AspNetCore.Hosting.Diagnostics","State":{"StatusCode":429}}', requests: 0}

  - name: aspnet-serilog
    in: SourceContext
    match: *aspnet
    when: {status: '*'}
    set: {inbound: true}
    samples:
      - {line: '{"SourceContext":"Serilog.AspNetCore.RequestLoggingMiddleware","StatusCode":429}', requests: 0}

  - name: aspnet-console
    contains: 'Request finished '
    match: 'Request finished (?:HTTP/\S+ [A-Z]+ (?P<url>\S+) .*?|in \S+ )(?P<status>\b[1-5]\d\d) '
    set: {inbound: true}
    samples:
      - {line: 'Request finished HTTP/1.1 GET http://shop.example.com/login - 429 0 - 1.2ms', requests: 0}

  # OpenTelemetry's exporters spell the kind as SERVER, Server, SpanKind.SERVER or SPAN_KIND_SERVER.
  - name: server-span
    in: kind
    match: '(?i)^(?:span_?kind[._])?server$'
    set: {inbound: true}
    samples:
      - {line: '{"kind":"Server","attributes":{"http.status_code":429,"http.url":"https://shop.example.com/"}}', requests: 0}

  - name: ingress-nginx-json
    when: {proxy_upstream_name: '*'}
    set: {inbound: true}
    samples:
      - {line: '{"proxy_upstream_name":"web-shop-80","path":"/login","status":429,"upstream_status":"429"}', requests: 0}

  - name: aws-api-gateway
    when: {resourcePath: '*', httpMethod: '*'}
    fields: {path: resourcePath, ts: requestTime}
    set: {inbound: true}
    samples:
      - {line: '{"httpMethod":"GET","resourcePath":"/items/{id}","status":"429"}', requests: 0}

  - name: cloudflare-logpush
    when: {EdgeResponseStatus: '*'}
    fields: {status: EdgeResponseStatus, host: ClientRequestHost, path: ClientRequestURI, ts: EdgeStartTimestamp}
    set: {inbound: true}
    samples:
      - {line: '{"ClientRequestHost":"shop.example.com","ClientRequestURI":"/","EdgeResponseStatus":429}', requests: 0}

  - name: kubernetes-audit
    when: {auditID: '*'}
    fields: {status: responseStatus.code, api: verb, ts: requestReceivedTimestamp}
    set: {inbound: true}
    samples:
      - {line: '{"auditID":"1","verb":"get","requestURI":"/api/v1/nodes","responseStatus":{"code":429}}', requests: 0}
