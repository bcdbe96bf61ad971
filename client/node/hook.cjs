// Reports a program's HTTP calls to throttlewatch, without changing what the program does. Load it
// with `--require`. docs/hooks.md describes the events.
//
// Node's diagnostics channels give each request and each response's headers. They give no bodies, so
// where one is wanted, a method of that one request or response is wrapped to see it pass.
"use strict";

const channels = require("node:diagnostics_channel");

/** @typedef {import("./attempt.cjs").Attempt} Attempt */
/** @typedef {import("./excerpts.cjs").Headers} Headers */

const FIRST_FINAL_STATUS = 200;
const MOST_FAILED_RETRIES = 256;

/** @type {WeakMap<object, Attempt>} */
const attempts = new WeakMap();

/** @type {typeof import("./attempt.cjs") | undefined} */
let attemptModule;

/** @type {(origin: string, target: string, headers: Headers) => Attempt} */
function startAttempt(origin, target, headers) {
  // It is loaded here so that a program which makes no calls pays almost nothing.
  attemptModule ??= require("./attempt.cjs");
  // A proxy is sent the whole URL.
  const url = target.startsWith("/") ? undefined : new URL(target);
  return new attemptModule.Attempt(url?.origin ?? origin, url?.pathname ?? target, headers);
}

/**
 * An error in a channel's subscriber would end the program.
 * @param {(...values: any[]) => void} observer
 * @returns {(...values: any[]) => void}
 */
function quietly(observer) {
  return (...values) => {
    try {
      observer(...values);
    } catch {
      // The attempt goes unreported.
    }
  };
}

/**
 * Has `observer` see each call of a method, which then runs as before.
 * @param {any} owner
 * @param {string} name
 * @param {(owner: any, firstArgument: any) => void} observer
 */
function observe(owner, name, observer) {
  const method = owner[name];
  if (typeof method !== "function") return;
  const see = quietly(observer);
  owner[name] = function (/** @type {unknown[]} */ ...values) {
    see(this, values[0]);
    return method.apply(this, values);
  };
}

/**
 * @param {string | Array<string | Buffer>} list Names and values in turn; in Node 18, lines of text.
 * @returns {Headers}
 */
function headersOf(list) {
  const items =
    typeof list === "string" ? list.split("\r\n").flatMap((l) => l.split(/: (.*)/, 2)) : list;
  /** @type {Headers} */
  const headers = Object.create(null);
  for (let i = 0; i + 1 < items.length; i += 2) {
    headers[items[i].toString("latin1").toLowerCase()] = items[i + 1].toString("latin1");
  }
  return headers;
}

/** @type {Array<{attempt: Attempt, key: string}> | undefined} */
let failedRetries;

/**
 * The SDKs of OpenAI and Anthropic drop a failure's body if they will try again, and read it for
 * their exception if they will not. So a call was given up if the text of a failed retry is read.
 * @param {Attempt} attempt
 * @param {Headers} headers
 */
function awaitGivingUp(attempt, headers) {
  /** @type {(path: string, status: number, id: unknown) => string} */
  const keyOf = (path, status, id) => `${path} ${status} ${id ?? ""}`;
  if (!failedRetries) {
    const waiting = (failedRetries = /** @type {Array<{attempt: Attempt, key: string}>} */ ([]));
    observe(Response.prototype, "text", (/** @type {Response} */ response) => {
      if (response.ok) return;
      const id = response.headers.get("x-request-id") ?? response.headers.get("request-id");
      const key = keyOf(new URL(response.url).pathname, response.status, id);
      const index = waiting.findLastIndex((retry) => retry.key === key);
      if (index >= 0) waiting.splice(index, 1)[0].attempt.seeGivingUp();
    });
  }
  const id = headers["x-request-id"] ?? headers["request-id"];
  failedRetries.push({ attempt, key: keyOf(attempt.path, attempt.status, id) });
  if (failedRetries.length > MOST_FAILED_RETRIES) failedRetries.shift();
}

/** @type {Record<string, (message: any) => void>} */
const subscribers = {
  // fetch, and the undici package.
  "undici:request:create"({ request }) {
    if (request.method === "CONNECT") return;
    const origin = request.origin.origin ?? request.origin; // It may be a URL or its text.
    const attempt = startAttempt(origin, request.path, headersOf(request.headers));
    attempts.set(request, attempt);
    if (attempt.mayNameModel)
      observe(request, "onBodySent", (_, body) => attempt.seeRequestBody(body));
  },

  "undici:request:headers"({ request, response }) {
    const attempt = attempts.get(request);
    if (!attempt || response.statusCode < FIRST_FINAL_STATUS) return;
    const headers = headersOf(response.headers);
    attempt.seeResponse(response.statusCode, headers);
    if (!attempt.body) return;
    for (const name of ["onData", "onResponseData"]) {
      observe(request, name, (_, chunk) => attempt.body?.add(chunk));
    }
    const retryCount = Number(attempt.requestHeaders?.["x-stainless-retry-count"]);
    if (attempt.failed && retryCount > 0) awaitGivingUp(attempt, headers);
  },

  "undici:request:trailers"({ request }) {
    attempts.get(request)?.seeEndOfBody();
  },

  // http and https.
  "http.client.request.start"({ request }) {
    if (!attempts.has(request)) attempts.set(request, startHttpAttempt(request));
  },

  "http.client.response.finish"({ request, response }) {
    // A server may answer before the request has been sent in full, and so before it has "started".
    const attempt = attempts.get(request) ?? startHttpAttempt(request);
    attempt.seeResponse(response.statusCode, headersOf(response.rawHeaders));
    if (!attempt.body) return;
    observe(response, "push", (_, chunk) =>
      chunk ? attempt.body?.add(chunk) : attempt.seeEndOfBody(),
    );
  },
};

/** @param {import("node:http").ClientRequest} request */
function startHttpAttempt(request) {
  const headers = /** @type {Headers} */ (request.getHeaders());
  const host = String(headers.host ?? request.host);
  return startAttempt(`${request.protocol}//${host}`, request.path, headers);
}

for (const [name, subscriber] of Object.entries(subscribers)) {
  channels.subscribe?.(name, quietly(subscriber));
}
