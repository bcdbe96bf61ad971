// Picks out the few things that an event may hold from URLs, headers and bodies. Nothing else leaves
// the program: no credential, no query string and no text of a body. What the headers and codes mean
// is for the agent to decide. client/python/throttlewatch_hook/excerpts.py has the same rules.
"use strict";

/** @typedef {Record<string, string | undefined>} Headers The names are in lower case. */

const MOST_CODES = 6;
const LONGEST_HEADER = 200;

const RANDOM_TEXT =
  /(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{11}|[A-Za-z]{41}|(?:[a-z]{0,3}[A-Z]){11}|\w(?:@|%40)/;
const SECRET_PARENT = /^(?:(?:access_)?token|(?:api[-_]?)?key|secret|password)$/i;
const RESPONSE_HEADER = /limit|retry-after|^(?:x-)?request-id$/;
const ATTEMPT_HEADER = /^(?:x-stainless-retry-count|amz-sdk-request)$/;

const KEY_HEADERS = ["x-api-key", "api-key", "x-goog-api-key"];
const LASTING_KEY = /^(?:[sr]k[-_]|ghp_|github_pat_|glpat-|xox[bp]-|gsk_|hf_|xai-|pplx-|SG\.)/;
const ROTATING_TOKEN = /^(?:eyJ|ya29\.|sk-ant-oat|bedrock-api-key-)/;
const LASTING_AWS_KEY = /^Credential=(AKIA\w+)/;

// Elsewhere a `model` may be the user's own data, such as the model of a car.
const MODEL_PATH =
  /\/(?:completions|messages|responses|embeddings|embed|rerank|moderations|chat|generate|generations|speech)$/;
const MODEL = /"model"\s*:\s*"([\w./:@-]{1,100})"/g;
// A few providers give no code, and only the words at the end of this pattern.
const ERROR_CODE =
  /(?:"(?:code|type|__type|status|reason|error|errorCode)"\s*:\s*"|<Code>)(?:[\w.]*#)?([A-Za-z][A-Za-z2_.]{2,60})["<]|(exceeded a secondary rate limit|rate limit exceeded|Rate exceeded|credit balance is too low)/g;
// Any other code is of no use to the agent, and might be the user's own data.
const ABOUT_LIMITS = /limit|thrott|quota|credit|bill|balance|exceed|exhaust|slow|busy|many|prior/i;
const TOKEN_COUNT =
  /"((?:input|output|prompt|completion|candidates|total)_?(?:[Tt]okens|TokenCount))"\s*:\s*(\d+)/g;

/**
 * Puts ":id" where a path may hold a secret, as that of a Slack webhook does.
 * @param {string} path
 */
function safePath(path) {
  const segments = path.split("/").map((segment) => segment.split(";", 1)[0]);
  const mayBeSecret = (/** @type {string} */ segment, /** @type {number} */ index) =>
    RANDOM_TEXT.test(segment) || SECRET_PARENT.test(segments[index - 1] ?? "");
  return segments
    .map((segment, index) => (mayBeSecret(segment, index) ? ":id" : segment))
    .join("/");
}

/**
 * @param {Headers} headers
 * @param {RegExp} names
 * @returns {Headers | undefined} Nothing if none of the names matches.
 */
function pickHeaders(headers, names) {
  /** @type {Headers | undefined} */
  let picked;
  for (const name in headers) {
    if (names.test(name)) (picked ??= {})[name] = String(headers[name]).slice(0, LONGEST_HEADER);
  }
  return picked;
}

/** @param {Headers} headers */
const limitHeaders = (headers) => pickHeaders(headers, RESPONSE_HEADER);

/** @param {Headers} headers */
const attemptHeaders = (headers) => pickHeaders(headers, ATTEMPT_HEADER);

/**
 * @param {string} text
 * @param {number} digits
 */
function fingerprint(text, digits) {
  return require("node:crypto").createHash("sha256").update(text).digest("hex").slice(0, digits);
}

/**
 * Gives the request's API key, unless it is a token that will have changed in an hour.
 * @param {Headers} headers
 */
function lastingKey(headers) {
  for (const name of KEY_HEADERS) {
    const key = headers[name];
    if (key) return ROTATING_TOKEN.test(key) ? undefined : key;
  }
  const credential = (headers.authorization ?? "").split(" ")[1] ?? "";
  const awsKey = LASTING_AWS_KEY.exec(credential);
  if (awsKey) return awsKey[1];
  const isLasting = "x-stainless-lang" in headers || LASTING_KEY.test(credential);
  return isLasting && !ROTATING_TOKEN.test(credential) ? credential : undefined;
}

/** @param {string} path */
const mayNameModel = (path) => MODEL_PATH.test(path);

/** @param {Buffer} requestBody */
function model(requestBody) {
  const text = requestBody.toString("latin1");
  const names = new Set(Array.from(text.matchAll(MODEL), (match) => match[1]));
  if (names.size <= 1) return [...names][0];
  const topLevel = JSON.parse(text).model; // The others are inside a message or a tool's input.
  return names.has(topLevel) ? String(topLevel) : undefined;
}

/** @param {string} body */
function errorCodes(body) {
  const codes = Array.from(body.matchAll(ERROR_CODE), (match) => match[1] ?? match[2]);
  return codes.filter((code) => ABOUT_LIMITS.test(code)).slice(0, MOST_CODES);
}

/**
 * @param {string} body
 * @returns {Record<string, number>} Of two counts with one name, as in a stream, the later.
 */
function tokenCounts(body) {
  return Object.fromEntries(Array.from(body.matchAll(TOKEN_COUNT), ([, name, n]) => [name, +n]));
}

module.exports = {
  attemptHeaders,
  errorCodes,
  fingerprint,
  lastingKey,
  limitHeaders,
  mayNameModel,
  model,
  safePath,
  tokenCounts,
};
