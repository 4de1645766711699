import threading
from concurrent.futures import ThreadPoolExecutor

from shapelens_web.server import web


def test_slow_pages_hold_up_no_other(monkeypatch):
    monkeypatch.setattr(web, "PATIENCE_SECONDS", 0.01)
    started, over, answered = threading.Semaphore(0), threading.Event(), []

    def application(environ, _):
        if environ["PATH_INFO"] == "/slow":
            started.release()
            assert over.wait(30)
        answered.append(environ["PATH_INFO"])
        return [environ["PATH_INFO"]]

    def get(path):
        return respond({"REQUEST_METHOD": "GET", "PATH_INFO": path, "QUERY_STRING": ""}, None)

    respond = web.in_turn(application)
    with ThreadPoolExecutor() as clients:
        for _ in range(web.READING_THREADS):
            clients.submit(get, "/slow")
            started.acquire()
        assert get("/quick") == ["/quick"]
        over.set()
    assert answered == ["/quick", *["/slow"] * web.READING_THREADS]
