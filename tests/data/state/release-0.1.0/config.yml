inputs:
  - path: app.log
labels: [version]
limits: {codes_per_caller: 4}
alerts:
  host: web-1
  for: 1s
  interval: 1s
  notify:
    - {type: webhook, url: "http://127.0.0.1:34163/"}
