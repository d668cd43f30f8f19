"""The host's HTTP routes. They only queue jobs and pass on their events."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Iterable
from dataclasses import asdict
from pathlib import Path

from pydantic import ValidationError
from tornado.web import Application

from localcode_jupyter.conversation import Model
from localcode_jupyter.engine.cache import ContextCache
from localcode_jupyter.engine.jobs import Job, ReadAhead, TimeModel
from localcode_jupyter.engine.loading import ModelFile
from localcode_jupyter.engine.reply import Finished, Reply
from localcode_jupyter.engine.request import HostRequest
from localcode_jupyter.engine.response import Json, ResponseEncoder, error_of
from localcode_jupyter.engine.scheduler import Scheduler
from localcode_jupyter.engine.speed import SpeedPoint
from localcode_jupyter.engine.web import ApiHandler
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress

SPARE_CACHE_LIMIT = 2 * 10**9


def application(scheduler: Scheduler, spare_cache: Path, token: str) -> Application:
    """`spare_cache` serves requests that name no cache, so that they too can take turns."""
    routes = {
        "responses": _Responses,
        "read-ahead": _ReadAhead,
        "load": _Load,
        "speed": _Speed,
        "answer-now": _AnswerNow,
        "status": _Status,
        "stop": _Stop,
    }
    return Application(
        [(f"/v1/{path}", handler) for path, handler in routes.items()],
        scheduler=scheduler,
        spare_cache=ContextCache(spare_cache, SPARE_CACHE_LIMIT),
        token=token,
        log_function=lambda handler: None,
    )


class _Handler(ApiHandler):
    _job: Job | None = None

    @property
    def scheduler(self) -> Scheduler:
        scheduler: Scheduler = self.settings["scheduler"]
        return scheduler

    def on_connection_close(self) -> None:
        if self._job:
            self._job.cancelled = True

    def _read_request(self) -> tuple[HostRequest, ModelFile]:
        try:
            request = HostRequest.model_validate_json(self.request.body)
            return request, ModelFile.at(request.localcode.weights, request.localcode.context_window)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "The request"
            raise self.refusal(400, f"{place}: {fault['msg']}.") from None
        except ModelError as error:
            raise self.refusal(404, str(error), "model_not_found") from None

    def _cache_for(self, request: HostRequest) -> ContextCache:
        options = request.localcode
        spare: ContextCache = self.settings["spare_cache"]
        return (
            ContextCache(options.cache_file, options.cache_limit)
            if options.cache_file and options.cache_limit
            else spare
        )

    async def _run(self, job: Job) -> AsyncIterator[object]:
        loop, events = asyncio.get_running_loop(), asyncio.Queue[object]()

        def send(event: object) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        self._job, job.send = job, send
        self.scheduler.submit(job)
        while (event := await events.get()) is not None:
            yield event

    def _stream(self, events: Iterable[Json]) -> None:
        self.set_header("Content-Type", "text/event-stream")
        self.write("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events))
        # A client that reads slowly must not hold up the model, and one that left is noticed above.
        self.flush().add_done_callback(lambda flushed: flushed.cancelled() or flushed.exception())

    def _stream_own(self, event: object) -> None:
        if isinstance(event, ModelError):
            self._stream([{"type": "error", "error": error_of(event)}])
        elif isinstance(event, Progress | Model | SpeedPoint):
            self._stream([{"type": f"localcode.{type(event).__name__}", "fields": asdict(event)}])


class _Responses(_Handler):
    async def post(self) -> None:
        request, file = self._read_request()
        encoder = ResponseEncoder(request)
        if request.stream:
            self._stream(encoder.begin())
        async for event in self._run(Reply(file, request, self._cache_for(request))):
            encoded = list(encoder.feed(event))
            if request.stream and encoded:
                self._stream(encoded)
            elif request.stream and request.localcode.ticket:
                self._stream_own(event)
            if isinstance(event, Finished):
                break  # The job still has its bookkeeping to do.
        if not request.stream:
            self._answer_whole(encoder.response)

    def _answer_whole(self, response: Json) -> None:
        if error := response.get("error"):
            raise self.refusal(
                500 if error["type"] == "server_error" else 400, error["message"], error["code"]
            )
        if response["status"] == "in_progress":
            raise self.refusal(503, "The model host was stopped.")
        self.write(response)


class _ReadAhead(_Handler):
    def post(self) -> None:
        request, file = self._read_request()
        self.scheduler.submit(ReadAhead(file, request, self._cache_for(request)))
        self.write({})


class _Load(_Handler):
    async def post(self) -> None:
        _, file = self._read_request()
        model = self.scheduler.model
        if model and model.file == file:
            self._stream_own(model.description)
        else:
            async for event in self._run(Job(file)):
                self._stream_own(event)


class _Speed(_Handler):
    async def post(self) -> None:
        async for event in self._run(TimeModel(self._read_request()[1])):
            self._stream_own(event)


class _AnswerNow(_Handler):
    def post(self) -> None:
        for job in self.scheduler.jobs:
            if (
                isinstance(job, Reply)
                and job.request.localcode.ticket == json.loads(self.request.body)["ticket"]
            ):
                job.answer_now = True
        self.write({})


class _Status(_Handler):
    def get(self) -> None:
        model = self.scheduler.model
        loaded = {"model": model.description.name, "context_window": model.memory.window} if model else {}
        self.write({"pid": os.getpid(), "jobs": len(self.scheduler.jobs), **loaded})


class _Stop(_Handler):
    def post(self) -> None:
        self.scheduler.stop()
        self.write({})
