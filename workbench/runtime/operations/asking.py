"""llm(), and the one model call that extract() shares with it."""

import functools
import json
from collections.abc import Sequence
from typing import Any

from sandbox_runner import messages
from workbench.errors import ServiceError, WorkbenchError
from workbench.evidence.run import Usage
from workbench.models.chat import Chat, Message
from workbench.models.replies import conform, read_json
from workbench.runtime.context import Context
from workbench.runtime.stored_calls import Call, Failed, key_of

MODEL_CALLS_AT_ONCE = 6


async def ask_model(
    chat: Chat, usage: Usage, prompt: str, schema: dict[str, Any] | None, opening: Sequence[Message] = ()
) -> Any:
    reply = await chat.complete([*opening, {"role": "user", "content": prompt}], schema=schema)
    usage.tokens += reply.tokens
    usage.dollars += reply.dollars
    if not reply.text.strip():
        raise ServiceError("the model's reply was empty")
    if schema is None:
        return reply.text.strip()
    try:
        return read_json(reply.text)
    except ValueError as problem:
        raise unusable(problem) from None


def unusable(problem: ValueError) -> ServiceError:
    return ServiceError(f"the model's reply could not be used: {problem}")


def llm(context: Context, request: messages.Llm) -> list[Any]:
    chat, schema, step = context.chat("llm"), request.schema, context.step(request.site)
    step.unit = "replies"
    step.calls += 1

    async def reply_to(prompt: str) -> Any:
        if schema is None:
            return await ask_model(chat, context.calls.usage, prompt, None)
        # Servers take only an object as the schema of a whole reply.
        wrapped = schema.get("type") != "object"
        sent = {"type": "object", "properties": {"value": schema}, "required": ["value"]} if wrapped else schema
        instructed = f"{prompt}\n\nReply with JSON alone, in this schema: {json.dumps(sent)}"
        value = await ask_model(chat, context.calls.usage, instructed, sent)
        if wrapped and isinstance(value, dict) and len(value) == 1:
            [value] = value.values()
        try:
            return conform(value, schema)
        except ValueError as problem:
            raise unusable(problem) from None

    calls = [Call(key_of("llm", chat.model, p, schema), functools.partial(reply_to, p)) for p in request.prompts]
    replies = context.calls.made(calls, object, "model_calls", MODEL_CALLS_AT_ONCE)
    failures = [reply.problem.rstrip(".") for reply in replies if isinstance(reply, Failed)]
    step.taken += len(replies)
    step.passed += len(replies) - len(failures)
    if failures and len(failures) == len(replies):
        raise WorkbenchError(f"llm() failed: {failures[0]}. Run again to retry, or simplify the prompt or schema.")
    if failures:
        step.tally(len(failures), *(f"{who} failed and gave None: {failures[0]}." for who in ("1 prompt", "prompts")))
    return [None if isinstance(reply, Failed) else reply for reply in replies]
