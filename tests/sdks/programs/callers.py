"""Ordinary uses of real libraries: `callers.py NAME URL`. Nothing here knows of the hook."""

import asyncio
import contextlib
import itertools
import logging
import sys

NAME, URL = sys.argv[1:]
KEY = "sk-PRIVATE-dummy-key"
MESSAGES = [{"role": "user", "content": "PRIVATE prompt"}]
# How often each call is refused. With two retries, the last call is given up.
REFUSALS = [0, 0, 1, 0, 2, 0, 3]
call_numbers = itertools.count()


def refuse(times):
    return {"X-Refuse": f"{next(call_numbers)} {times}"}


def use_openai():
    import openai

    client = openai.OpenAI(base_url=URL + "/v1", api_key=KEY)
    for model, times in [*zip(itertools.cycle(["big", "small"]), REFUSALS), ("unpaid", 1)]:
        try:
            client.chat.completions.create(
                model=model, messages=MESSAGES, extra_headers=refuse(times)
            )
        except openai.RateLimitError:
            logging.exception("the job failed")


def use_openai_with_logging():
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(name)s %(message)s")
    use_openai()


def use_openai_async():
    import openai

    async def main():
        client = openai.AsyncOpenAI(base_url=URL + "/v1", api_key=KEY)
        create = client.chat.completions.create
        calls = [create(model="big", messages=MESSAGES, extra_headers=refuse(n)) for n in REFUSALS]
        await asyncio.gather(*calls, return_exceptions=True)

    asyncio.run(main())


def use_openai_stream():
    import openai
    import requests

    client = openai.OpenAI(base_url=URL + "/v1", api_key=KEY)
    create = client.chat.completions.create
    for chunk in create(model="big", messages=MESSAGES, stream=True, extra_headers=refuse(1)):
        print(chunk.choices[0].delta.content, end="")
        requests.get(URL + "/next-piece", headers=refuse(0))
    with contextlib.suppress(openai.RateLimitError):
        create(model="unpaid", messages=MESSAGES, stream=True, extra_headers=refuse(1))


def use_anthropic():
    import anthropic

    client = anthropic.Anthropic(base_url=URL, api_key=KEY)
    tool_use = {"type": "tool_use", "id": "1", "name": "cars", "input": {"model": "PRIVATE"}}
    messages = [{"role": "assistant", "content": [tool_use]}]
    for times in REFUSALS:
        with contextlib.suppress(anthropic.RateLimitError):
            client.messages.create(
                model="big", max_tokens=9, messages=messages, extra_headers=refuse(times)
            )


def use_requests():
    import requests
    import urllib3

    session = requests.Session()
    retry = urllib3.Retry(total=2, status_forcelist=[429])
    session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
    for times in REFUSALS:
        with contextlib.suppress(requests.exceptions.RetryError):
            session.get(URL + "/v1/items?token=PRIVATE", headers=refuse(times))
    session.post(URL + "/graphql", json={}, headers=refuse(0))
    session.post(URL + "/graphql", json={}, headers=refuse(1))
    session.post(URL + "/v1/chat/completions", json={"model": "big"}, headers=refuse(0))


def use_urllib():
    import urllib.error
    import urllib.request

    for times in REFUSALS:
        request = urllib.request.Request(URL + "/hooks/T01/PRIVATE8f3k2m9x", headers=refuse(times))
        with contextlib.suppress(urllib.error.HTTPError):
            urllib.request.urlopen(request, data=b'{"model": "PRIVATE"}').read()


def use_aiohttp():
    import aiohttp

    async def main():
        async with aiohttp.ClientSession(URL) as session:
            for model, times in [*(("big", times) for times in REFUSALS), ("unpaid", 1)]:
                path, body = "/v1/chat/completions", {"model": model}
                async with session.post(path, json=body, headers=refuse(times)) as response:
                    await response.json()

    asyncio.run(main())


def use_boto3():
    import boto3
    import botocore.config
    import botocore.exceptions

    client = boto3.client(
        "dynamodb",
        endpoint_url=URL,
        region_name="us-east-1",
        aws_access_key_id="AKIAPRIVATE",
        aws_secret_access_key="PRIVATE",
        config=botocore.config.Config(retries={"mode": "legacy", "total_max_attempts": 3}),
    )
    headers = {}
    client.meta.events.register("before-send", lambda request, **_: request.headers.update(headers))
    for times in REFUSALS:
        headers.update(refuse(times))
        with contextlib.suppress(botocore.exceptions.ClientError):
            client.get_item(TableName="orders", Key={"id": {"S": "PRIVATE"}})


globals()["use_" + NAME]()
