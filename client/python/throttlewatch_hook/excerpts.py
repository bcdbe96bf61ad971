"""Picks out the few things that an event may hold from URLs, headers and bodies.

Nothing else leaves the program: no credential, no query string and no text of a body. What the
headers and codes mean is for the agent to decide. client/node/excerpts.cjs has the same rules.
"""

from __future__ import annotations

import functools
import re

# Codes come at the start of a body, and token counts at its end.
_SEARCHED_BYTES = 2048
_MOST_CODES = 6
_LONGEST_HEADER = 200

_RANDOM_TEXT = re.compile(
    r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{11}|[A-Za-z]{41}|(?:[a-z]{0,3}[A-Z]){11}|\w(?:@|%40)"
)
_SECRET_PARENT = re.compile(r"(?:access_)?token|(?:api[-_]?)?key|secret|password", re.IGNORECASE)
_RESPONSE_HEADER = re.compile(r"limit|retry-after|^(?:x-)?request-id$")
_ATTEMPT_HEADERS = ("x-stainless-retry-count", "amz-sdk-request")

_KEY_HEADERS = ("x-api-key", "api-key", "x-goog-api-key")
_LASTING_KEY = re.compile(r"[sr]k[-_]|ghp_|github_pat_|glpat-|xox[bp]-|gsk_|hf_|xai-|pplx-|SG\.")
_ROTATING_TOKEN = re.compile(r"eyJ|ya29\.|sk-ant-oat|bedrock-api-key-")
_LASTING_AWS_KEY = re.compile(r"Credential=(AKIA\w+)")

# Elsewhere a `model` may be the user's own data, such as the model of a car.
_MODEL_PATH = re.compile(
    r"/(?:completions|messages|responses|embeddings|embed|rerank|moderations|chat|generate"
    r"|generations|speech)$"
)
_MODEL = re.compile(rb'"model"\s*:\s*"([\w./:@-]{1,100})"')
_ERROR_CODE = re.compile(
    rb'(?:"(?:code|type|__type|status|reason|error|errorCode)"\s*:\s*"|<Code>)(?:[\w.]*#)?'
    rb'([A-Za-z][A-Za-z2_.]{2,60})["<]'
    # A few providers give no code, and only these words.
    rb"|(exceeded a secondary rate limit|rate limit exceeded|Rate exceeded"
    rb"|credit balance is too low)"
)
# Any other code is of no use to the agent, and might be the user's own data.
_ABOUT_LIMITS = re.compile(
    r"limit|thrott|quota|credit|bill|balance|exceed|exhaust|slow|busy|many|prior", re.IGNORECASE
)
_TOKEN_COUNT = re.compile(
    rb'"((?:input|output|prompt|completion|candidates|total)_?(?:[Tt]okens|TokenCount))"\s*:\s*(\d+)'
)


@functools.lru_cache(maxsize=256)
def safe_path(path: str) -> str:
    """Puts ":id" where a path may hold a secret, as that of a Slack webhook does."""
    segments = [segment.partition(";")[0] for segment in path.split("/")]
    parents = ["", *segments]
    return "/".join(
        ":id" if _RANDOM_TEXT.search(segment) or _SECRET_PARENT.fullmatch(parent) else segment
        for segment, parent in zip(segments, parents)
    )


def limit_headers(headers: list[tuple[str, str]]) -> dict[str, str]:
    lowered = ((name.lower(), value) for name, value in headers)
    return {name: value[:_LONGEST_HEADER] for name, value in lowered if _is_about_limits(name)}


@functools.lru_cache(maxsize=256)
def _is_about_limits(header_name: str) -> bool:
    return _RESPONSE_HEADER.search(header_name) is not None


def attempt_headers(headers: dict[str, str]) -> dict[str, str]:
    return {name: headers[name][:_LONGEST_HEADER] for name in _ATTEMPT_HEADERS if name in headers}


@functools.lru_cache(maxsize=16)
def fingerprint(text: str, digits: int) -> str:
    import hashlib

    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:digits]


def lasting_key(headers: dict[str, str]) -> str | None:
    """Gives the request's API key, unless it is a token that will have changed in an hour."""
    for name in _KEY_HEADERS:
        if headers.get(name):
            return None if _ROTATING_TOKEN.match(headers[name]) else headers[name]
    credential = headers.get("authorization", "").partition(" ")[2]
    aws_key = _LASTING_AWS_KEY.match(credential)
    if aws_key:
        return aws_key[1]
    is_from_llm_sdk = "x-stainless-lang" in headers
    if _ROTATING_TOKEN.match(credential) or not (is_from_llm_sdk or _LASTING_KEY.match(credential)):
        return None
    return credential


@functools.lru_cache(maxsize=256)
def may_name_model(path: str) -> bool:
    return _MODEL_PATH.search(path) is not None


def model(request_body: bytes) -> str | None:
    names = set(_MODEL.findall(request_body))
    if len(names) > 1:
        import json  # One of them is inside a message or a tool's input.

        names &= {str(json.loads(request_body).get("model")).encode()}
    return names.pop().decode() if names else None


def error_codes(body: bytes) -> list[str]:
    codes = (
        (code or words).decode() for code, words in _ERROR_CODE.findall(body[:_SEARCHED_BYTES])
    )
    return [code for code in codes if _ABOUT_LIMITS.search(code)][:_MOST_CODES]


def graphql_errors(body: bytes) -> bytes:
    start = body.find(b'"errors"', 0, _SEARCHED_BYTES)
    return body[start : start + _SEARCHED_BYTES] if start >= 0 else b""


def token_counts(body: bytes) -> dict[str, int]:
    end = body[-_SEARCHED_BYTES:]
    counts = _TOKEN_COUNT.findall(end, max(end.rfind(b'"usage'), 0)) if b'"usage' in end else []
    return {name.decode(): int(count) for name, count in counts}
