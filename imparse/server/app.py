"""The server. It answers only on the loopback address, to its own host names and under a secret path. It serves no files."""

from __future__ import annotations

import logging
import secrets
import threading
from collections.abc import Callable
from typing import Any

import flask
import msgspec
import waitress
from werkzeug.exceptions import HTTPException

from imparse.errors import ImparseError, InputError
from imparse.export.viewer import as_json
from imparse.runtime.files import cause

from .corrections import Correction
from .session import Session

_HOST = "127.0.0.1"
_LARGEST_REQUEST = 1 << 16  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def _json(data: Any, status: int = 200) -> flask.Response:
    return flask.Response(as_json(data), status, mimetype="application/json")


def _failure(error: Exception) -> flask.Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.description}, error.code or 500)
    if isinstance(error, ImparseError | msgspec.DecodeError):
        return _json({"error": str(error)}, 400)
    logging.getLogger("imparse").error("a fault in imparse", exc_info=error)
    return _json({"error": f"a fault in imparse ({type(error).__name__}); the terminal shows where"}, 500)


def make_app(session: Session, token: str) -> flask.Flask:
    lock = threading.Lock()
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=_LARGEST_REQUEST)
    app.register_error_handler(Exception, _failure)

    @app.before_request
    def check_token() -> None:
        if not secrets.compare_digest(flask.request.path.split("/")[1].encode(), token.encode()):
            flask.abort(403, "open the whole address that `imparse view` printed")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    def route(method: str, path: str, answer: Callable[..., bytes | dict[str, Any]]) -> None:
        def locked(**names: str) -> flask.Response:
            with lock:
                content = answer(**names)
            return flask.Response(content) if isinstance(content, bytes) else _json(content)

        app.add_url_rule(f"/{token}/{path}", f"/{path}", locked, methods=[method])

    route("GET", "", session.page)
    route("GET", "backdrop/<name>", session.backdrop)
    route("POST", "correct", lambda: session.correct(msgspec.json.decode(flask.request.get_data(), type=Correction)))
    route("POST", "undo", lambda: session.step(-1))
    route("POST", "redo", lambda: session.step(1))
    route("POST", "save", session.save)
    return app


def serve(session: Session, port: int, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. `announce` gets the address once it can be opened."""
    token = secrets.token_urlsafe(24)
    try:
        server: Any = waitress.create_server(make_app(session, token), host=_HOST, port=port, ident="imparse")
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {cause(error)}") from None
    logging.getLogger("waitress").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    threading.Thread(target=session.warm_up, daemon=True).start()
    announce(f"http://{_HOST}:{server.effective_port}/{token}/")
    server.run()
