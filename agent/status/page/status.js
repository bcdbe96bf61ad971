// Draws api/status. Text from logs only ever becomes text nodes.

/**
 * @typedef {{labels: Record<string, string>, state: string, since: string, summary: string,
 *   figures: string, details: string, next_step: string}} Alert
 * @typedef {{dimension: string, limit: ?number, remaining: ?number}} Quota
 * @typedef {{service: string, api: string, labels: Record<string, string>, ratio_known: boolean,
 *   ratio: ?number, recent_requests: number, recent_rate_limited: number, retries: number,
 *   early_retries: number, quota: ?Quota, history: [number, number][]}} Caller
 * @typedef {{warning: number, critical: number}} Thresholds
 * @typedef {{host: string, version: string, now: string, thresholds: Thresholds,
 *   window_seconds: number, alerts: Alert[], callers: Caller[], state_healthy: ?boolean,
 *   queues: {service: string, queue: string, backlog: number}[],
 *   caches: {service: string, cache: string, recent_requests: number, hit_ratio: ?number}[],
 *   inputs: {input: string, files: number, lag_bytes: number, errors: number, problems: string[]}[],
 *   receivers: {name: string, sent: number, unsent: number, error: string}[],
 *   udp: ?{address: string, datagrams: number, dropped: number},
 *   lines: Record<string, number>}} Status
 */

const REFRESH_MS = 2000;
const MOST_ALERTS = 10;
const MOST_CALLERS = 100;
const MOST_ITEMS = 12;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filter = /** @type {HTMLInputElement} */ (byId("filter"));

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** Replaces only the children that changed, so that a selection survives a refresh.
 * @param {string} id @param {Node[]} children */
function show(id, children) {
  const parent = byId(id);
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {number} value */
const count = (value) => Math.round(value).toLocaleString("en-US");
/** @param {number} value @param {string} noun */
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
/** @param {number} ratio */
const percent = (ratio) => (ratio === 0 ? "0%" : `${(ratio * 100).toFixed(ratio < 0.01 ? 2 : 1)}%`);
/** @param {number} ratio */
const mark = (ratio) => `${Number((ratio * 100).toPrecision(3))}%`;
/** @param {number} seconds */
const span = (seconds) =>
  seconds < 90 ? `${count(seconds)} s` : seconds < 5400 ? `${count(seconds / 60)} min` : `${count(seconds / 3600)} h`;
/** @param {string} text */
const quiet = (text) => element("div", "quiet", text);

/** @param {Alert} alert @param {Status} status */
function alertCard(alert, status) {
  const { severity, alertname } = alert.labels;
  const age = span((Date.parse(status.now) - Date.parse(alert.since)) / 1000);
  const step = alert.next_step.split("`").map((part, i) => (i % 2 ? element("code", "", part) : part));
  return element("article", `card alert ${alert.state === "firing" ? severity : "pending"}`,
    element("p", "", `${severity.toUpperCase()} · ${alertname} · ${alert.state} for ${age}`),
    element("h3", "", alert.summary),
    element("p", "", alert.figures),
    element("p", "", alert.details),
    element("p", "quiet", ...step));
}

/** The ratio over bars of traffic. The scale is logarithmic, so that 1%, 5% and 80% can all be told apart.
 * @param {Caller} caller @param {Thresholds} thresholds */
function chart(caller, thresholds) {
  if (caller.history.length === 0) return "";
  const [width, height, step] = [240, 52, 240 / caller.history.length];
  const unit = Math.max(thresholds.warning, 0.001);
  /** @param {number} ratio */
  const y = (ratio) => (height - 2 - ((height - 4) * Math.log1p(ratio / unit)) / Math.log1p(1 / unit)).toFixed(1);
  const busiest = Math.max(1, ...caller.history.map(([all]) => all));
  let [bars, trace] = ["", ""];
  caller.history.forEach(([all, refused], i) => {
    if (all === 0) return;
    bars += `M${i * step} ${height}v${(-height * all) / busiest}h${step - 1}V${height}z`;
    const point = `${(i + 0.5) * step} ${y(Math.min(refused / all, 1))}`;
    if (caller.ratio_known) trace += caller.history[i - 1]?.[0] ? `L${point}` : `M${point}h0`;
  });
  const lines = Object.entries(thresholds).map(([tone, ratio]) => shape("g", { class: tone },
    shape("line", { class: "threshold", x1: 0, x2: width, y1: y(ratio), y2: y(ratio) }),
    shape("text", { x: width + 4, y: y(ratio), dy: 3 }, mark(ratio))));
  return shape("svg", { viewBox: `0 0 ${width + 30} ${height}`, role: "img", "aria-label": "Recent refused ratio and traffic" },
    shape("path", { class: "traffic", d: bars }), ...lines, shape("path", { class: "trace", d: trace }));
}

/** @param {?Quota} quota */
function quotaCell(quota) {
  if (!quota) return [quiet("not logged")];
  const { limit, remaining } = quota;
  const unit = quota.dimension === "default" ? "" : ` ${quota.dimension}`;
  if (remaining === null) return [quiet(`limit ${count(limit ?? 0)}${unit}`)];
  if (!limit) return [element("div", "", count(remaining) + unit)];
  const left = element("div", remaining < limit / 10 ? "critical" : "ok");
  left.style.width = `${Math.min(100, (100 * remaining) / limit)}%`;
  return [element("div", "", `${count(remaining)} of ${count(limit)}${unit}`), element("div", "gauge", left)];
}

/** @param {Caller} caller */
const callerLabels = (caller) => [caller.api, ...Object.entries(caller.labels).map((pair) => pair.join("="))].join(" ");

/** @param {Caller} caller @param {Thresholds} thresholds */
function callerRow(caller, thresholds) {
  const { ratio, recent_requests: all, recent_rate_limited: refused } = caller;
  const tone = ratio === null ? (refused ? "warning" : "pending")
    : ratio > thresholds.critical ? "critical" : ratio > thresholds.warning ? "warning" : "ok";
  const retries = element("td", "", element("div", "", count(caller.retries)),
    caller.early_retries ? element("div", "quiet toned critical", `${count(caller.early_retries)} too early`) : "");
  const quota = element("td", "", ...quotaCell(caller.quota));
  retries.dataset.title = "Retries, in all";
  quota.dataset.title = "Quota left";
  return element("tr", "",
    element("td", "", element("div", "name", caller.service), quiet(callerLabels(caller))),
    element("td", "",
      element("div", `ratio toned ${tone}`, ratio !== null ? percent(ratio) : all ? "unknown" : "idle"),
      quiet(!all ? "no traffic" : caller.ratio_known ? `${count(refused)} of ${count(all)}` : `${count(refused)} refused`)),
    element("td", "", chart(caller, thresholds)), retries, quota);
}

/** @param {string} name @param {string[]} notes @param {string} value @param {string} [tone] */
const item = (name, notes, value, tone = "") =>
  element("li", "", element("div", "", name, ...notes.map(quiet)), element("div", `toned ${tone}`, value));

/** @param {string} id @param {HTMLElement[]} items */
function showList(id, items) {
  const rest = items.length - MOST_ITEMS;
  show(id, rest > 0 ? [...items.slice(0, MOST_ITEMS), element("li", "quiet", `and ${count(rest)} more`)] : items);
  /** @type {HTMLElement} */ (byId(id).parentElement).hidden = items.length === 0;
}

/** @param {Status} status */
function inputItems({ inputs, udp, state_healthy }) {
  const items = inputs.map(({ input, files, lag_bytes, errors, problems }) => {
    const [value, tone] = errors ? [counted(errors, "error"), "critical"] : !files ? ["waiting", "warning"]
      : lag_bytes ? [`${count(Math.ceil(lag_bytes / 1024))} KiB behind`, "warning"] : ["up to date", "ok"];
    return item(input, [counted(files, "file"), ...problems], value, tone);
  });
  if (udp) {
    items.push(item(`UDP ${udp.address}`, [counted(udp.datagrams, "datagram")],
      udp.dropped ? `${count(udp.dropped)} dropped` : "no drops", udp.dropped ? "warning" : "ok"));
  }
  if (state_healthy === false) items.unshift(item("State", ["See the agent's log."], "not saved", "critical"));
  return items;
}

/** @param {Status} status */
function firstEvent({ udp, inputs }) {
  const line = `echo '{"event":"api_request","service":"hello","api":"first.call","status":200}'`;
  if (!udp) return inputs.length ? `${line} >> FILE    # one of the inputs below` : `${line}    # to standard input`;
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(udp.address) ?? [];
  return `${line} > /dev/udp/${host === "::" || host === "0.0.0.0" ? "127.0.0.1" : host}/${port}`;
}

/** @param {string} text @param {string} tone */
function showVerdict(text, tone) {
  byId("verdict").textContent = text;
  byId("verdict").className = `badge ${tone}`;
  document.title = `${text} · throttlewatch`;
}

/** @param {Status} status */
function draw(status) {
  const firing = status.alerts.filter((alert) => alert.state === "firing");
  showVerdict(firing.length ? `${counted(firing.length, "alert")} firing` : "No alerts firing", firing[0]?.labels.severity ?? "ok");
  byId("host").textContent = status.host;
  const unshown = status.alerts.length - MOST_ALERTS;
  show("alerts", [...status.alerts.slice(0, MOST_ALERTS).map((alert) => alertCard(alert, status)),
    ...(unshown > 0 ? [element("p", "card", `and ${count(unshown)} more`)] : [])]);

  byId("welcome").hidden = status.callers.length + status.queues.length + status.caches.length > 0;
  show("first-event", [new Text(firstEvent(status))]);

  const wanted = filter.value.trim().toLowerCase();
  const callers = status.callers.filter((caller) => `${caller.service} ${callerLabels(caller)}`.toLowerCase().includes(wanted));
  byId("callers-section").hidden = status.callers.length === 0;
  byId("window").textContent = `worst first, last ${span(status.window_seconds)}`;
  byId("chart-title").textContent = "Ratio over traffic, last 30 min";
  show("callers", callers.slice(0, MOST_CALLERS).map((caller) => callerRow(caller, status.thresholds)));
  byId("more").textContent = callers.length > MOST_CALLERS ? `The worst ${MOST_CALLERS} of ${count(callers.length)}. Filter to find the rest.`
    : callers.length ? "" : "No caller matches.";

  showList("queues", status.queues.sort((a, b) => b.backlog - a.backlog)
    .map((queue) => item(queue.queue, [queue.service], count(queue.backlog))));
  showList("caches", status.caches.sort((a, b) => b.recent_requests - a.recent_requests).map((cache) =>
    item(cache.cache, [`${cache.service} · ${counted(cache.recent_requests, "look-up")}`], cache.hit_ratio === null ? "idle" : percent(cache.hit_ratio))));
  showList("inputs", inputItems(status));
  showList("receivers", status.receivers.map(({ name, sent, unsent, error }) => error
    ? item(name, [error], `${count(unsent)} unsent`, "critical") : item(name, [], `${count(sent)} sent`, "ok")));
  const lines = Object.entries(status.lines).map(([result, number]) => `${count(number)} ${result}`);
  byId("lines").textContent = `Lines: ${lines.join(", ")}. Version ${status.version}.`;
}

/** @type {Status | undefined} */
let latest;

async function refresh() {
  try {
    // Without the page's own user and password, which fetch refuses.
    const url = new URL("api/status", location.origin + location.pathname);
    const response = await fetch(url, { signal: AbortSignal.timeout(5 * REFRESH_MS) });
    draw((latest = /** @type {Status} */ (await response.json())));
    document.body.className = "";
  } catch {
    showVerdict("The agent does not answer", "critical");
    document.body.className = "stale";
  }
  setTimeout(refresh, document.hidden ? 10 * REFRESH_MS : REFRESH_MS);
}

filter.addEventListener("input", () => latest && draw(latest));
refresh();
