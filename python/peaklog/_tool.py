"""Wrapping a function so that each call is an action. The wrapper is of the same kind as the function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Collection, Coroutine, Generator
from typing import Any

from ._action import Action, Approve
from ._current import current_in
from ._errors import UsageError
from ._threads import finish_in_thread
from ._values import Converter, ListDigest
from ._writer import Writer

Function = Callable[..., Any]
NewAction = Callable[[tuple[Any, ...], dict[str, Any]], Action]


def wrap(
    writer: Writer, function: Any, name: str | None, public: Collection[str], approve: Approve | None
) -> Any:
    """`function`, with an intent before each call and an outcome after it."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(wrap(writer, function.__func__, name, public, approve))
    if not callable(function):
        raise UsageError("usage", "log.tool takes a function", "name a tool with @log.tool(name=...)")
    signature = inspect.signature(function)
    inner = function.func if isinstance(function, functools.partial) else function
    tool = name or getattr(inner, "__name__", type(inner).__name__)
    public = [public] if isinstance(public, str) else public
    if unknown := sorted(set(public) - set(signature.parameters)):
        raise UsageError("usage", f"public= names {unknown[0]!r}, which is no parameter of {tool}")
    receiver = next((first for first in list(signature.parameters)[:1] if first in ("self", "cls")), None)

    def new_action(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Action:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = {
            parameter: value for parameter, value in bound.arguments.items() if parameter != receiver
        }
        shown = {
            parameter: Converter(strict=False).convert(bound.arguments[parameter]) for parameter in public
        }
        run = current_in(writer.link)
        return Action(
            writer,
            run.id if run else None,
            tool,
            arguments,
            public={"arguments": shown} if shown else None,
            approve=approve,
            strict=False,
        )

    # An object with `__call__` is of the kind of that method.
    code = inner if inspect.isroutine(inner) else type(inner).__call__
    if inspect.isasyncgenfunction(code):
        wrapper = _async_generator(function, new_action)
    elif inspect.iscoroutinefunction(code):
        wrapper = _coroutine(function, new_action)
    elif inspect.isgeneratorfunction(code):
        wrapper = _generator(function, new_action)
    else:
        wrapper = _plain(function, new_action)
    return functools.wraps(function)(wrapper)


def _plain(function: Function, new_action: NewAction) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        action = new_action(args, kwargs).__enter__()
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            action._record_outcome(error)
            raise
        # Another decorator may have hidden that the function is async. Its work is then still to come.
        if inspect.iscoroutine(result):
            return _finish(action, result)
        action.output = result
        action._record_outcome(None)
        return result

    return wrapper


async def _finish(action: Action, coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        action.output = await coroutine
    except BaseException as error:
        await action.__aexit__(None, error, None)
        raise
    await action.__aexit__(None, None, None)
    return action.output


def _coroutine(function: Function, new_action: NewAction) -> Function:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        async with new_action(args, kwargs) as action:
            action.output = await function(*args, **kwargs)
        return action.output

    return wrapper


def _generator(function: Function, new_action: NewAction) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with new_action(args, kwargs) as action:
            items = action._items = ListDigest()
            generator = function(*args, **kwargs)
            resume = generator.send
            value = None
            while True:
                try:
                    item = resume(value)
                except StopIteration as end:
                    return end.value
                items.add(item)
                try:
                    value = yield item
                    resume = generator.send
                except GeneratorExit:
                    generator.close()
                    raise
                except BaseException as error:
                    value = error
                    resume = generator.throw

    return wrapper


def _async_generator(function: Function, new_action: NewAction) -> Function:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        async with new_action(args, kwargs) as action:
            items = action._items = ListDigest()
            generator = function(*args, **kwargs)
            resume = generator.asend
            value = None
            try:
                while True:
                    try:
                        item = await resume(value)
                    except StopAsyncIteration:
                        return
                    await finish_in_thread(functools.partial(items.add, item))
                    try:
                        value = yield item
                        resume = generator.asend
                    except GeneratorExit:
                        raise
                    except BaseException as error:
                        value = error
                        resume = generator.athrow
            finally:
                await generator.aclose()

    return wrapper
