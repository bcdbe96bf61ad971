// A mock of several providers on one loopback port. It refuses each call as often as the request's
// X-Refuse header says, in that provider's way, and GET /counts gives its own totals.
"use strict";

const http = require("node:http");
const zlib = require("node:zlib");

const counts = { requests: 0, refused: 0, retries: 0, out_of_credit: 0, tokens: 0 };
const attemptsOfCall = new Map();

const json = (status, body, headers = {}) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body),
});

function openai(request, refuses) {
  const limits = { "x-ratelimit-limit-requests": "900", "x-request-id": `req_${counts.requests}` };
  if (refuses) {
    const code = request.model === "unpaid" ? "insufficient_quota" : "rate_limit_exceeded";
    const wait = { "retry-after-ms": "20", "x-ratelimit-remaining-requests": "0" };
    // The SDKs do not try again when they are told not to, and so they read this body.
    if (request.model === "unpaid") {
      counts.out_of_credit++;
      wait["x-should-retry"] = "false";
    }
    const advice = request.model === "unpaid" ? "check your plan and billing details" : "slow down";
    return json(429, { error: { message: `PRIVATE: ${advice}`, code } }, { ...limits, ...wait });
  }
  if (request.stream) {
    const chunk = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
    const pieces = [chunk("one "), chunk("two") + "data: [DONE]\n\n"];
    return { status: 200, headers: { "content-type": "text/event-stream" }, pieces };
  }
  counts.tokens += 300;
  const usage = { prompt_tokens: 250, completion_tokens: 50, total_tokens: 300 };
  const choices = [{ message: { role: "assistant", content: "PRIVATE answer" } }];
  return json(200, { model: request.model + "-2027", choices, usage }, limits);
}

function anthropic(_request, refuses) {
  const limits = { "anthropic-ratelimit-requests-limit": "50" };
  if (refuses) {
    const error = { type: "error", error: { type: "rate_limit_error", message: "PRIVATE" } };
    return json(429, error, { ...limits, "retry-after-ms": "20" });
  }
  counts.tokens += 30;
  return json(200, { content: [], usage: { input_tokens: 20, output_tokens: 10 } }, limits);
}

function dynamodb(_request, refuses) {
  const error = { __type: "com.amazonaws.dynamodb.v20120810#ThrottlingException", message: "" };
  return refuses ? json(400, error) : json(200, {});
}

function github(_request, refuses) {
  const message = "You have exceeded a secondary rate limit.";
  return refuses ? json(403, { message }) : json(200, {}, { "x-ratelimit-remaining": "4999" });
}

const graphql = (_request, refuses) =>
  json(
    200,
    refuses ? { data: null, errors: [{ type: "RATE_LIMITED", message: "PRIVATE" }] } : { data: {} },
  );

function stripe(_request, refuses) {
  const error = { error: { code: "lock_timeout" } };
  return refuses ? json(429, error, { "stripe-should-retry": "true" }) : json(200, { id: "cus_1" });
}

const plain = (_request, refuses) =>
  refuses ? json(429, {}, { "retry-after": "0" }) : json(200, {}, { "set-cookie": "id=PRIVATE" });

function providerOf(path) {
  if (path === "/") return dynamodb;
  if (path === "/graphql") return graphql;
  if (path.startsWith("/repos/")) return github;
  if (path.startsWith("/v1/customers")) return stripe;
  if (path === "/v1/messages") return anthropic;
  return path === "/v1/chat/completions" ? openai : plain;
}

// A streamed answer stops after its first piece, until the program shows that it has had that piece.
let finishStream = () => {};

function answer(request, text, response) {
  const path = request.url.split("?")[0];
  if (path === "/counts") return response.end(JSON.stringify(counts));
  const [call, refusals] = request.headers["x-refuse"].split(" ");
  const attempt = (attemptsOfCall.get(call) ?? 0) + 1;
  attemptsOfCall.set(call, attempt);
  const refuses = attempt <= Number(refusals);
  counts.requests++;
  counts.refused += refuses ? 1 : 0;
  counts.retries += attempt > 1 ? 1 : 0;
  if (path === "/next-piece") finishStream();

  const reply = providerOf(path)(text.startsWith("{") ? JSON.parse(text) : {}, refuses);
  if (reply.pieces) {
    response.writeHead(reply.status, reply.headers).write(reply.pieces[0]);
    finishStream = () => response.end(reply.pieces[1]);
  } else if (/gzip/.test(request.headers["accept-encoding"] ?? "")) {
    response.writeHead(reply.status, { ...reply.headers, "content-encoding": "gzip" });
    response.end(zlib.gzipSync(reply.body));
  } else {
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }
}

const server = http.createServer((request, response) => {
  let text = "";
  request.on("data", (chunk) => (text += chunk)).on("end", () => answer(request, text, response));
});
server.listen(0, "127.0.0.1", () => console.log(`listening on port ${server.address().port}`));
