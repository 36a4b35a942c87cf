"""Serve the marking page to this machine, for whoever has the token. It holds no lock."""

import asyncio
import json
import secrets
import webbrowser
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from autograder.course import Course
from autograder.marking.changes import Change, receive
from autograder.marking.queue import Fields, Queue, fingerprint, notices
from autograder.marking.rubrics import change_rubric
from autograder.marking.scores import standings
from autograder.markup import render
from labkit.commandline import Refusal

HOST = "127.0.0.1"
USUAL_PORT = 8877  # a browser keeps unsaved marks by port, so the same one finds them again


def course_key(course: Course) -> str:
    """Tells this course's marks from those of any other, also one of the same name."""
    return fingerprint(["marking", course.secret.read_text(encoding="utf-8").strip()])


def page(course: Course, lab: str, marker: str = "", share: Fields | None = None) -> bytes:
    """The marking page. With an assistant's `share` inside, it needs no server."""
    start = {"course": course_key(course), "lab": lab, "marker": marker, "share": share}
    return render("marking/page.html", start=start, nonce=secrets.token_hex(16))


class Requests:
    """All that the page's script can ask for."""

    NAMES = "queue", "entries", "work", "save", "rubric"

    def __init__(self, course: Course, session: Session, lab: str) -> None:
        self._queue = Queue(course, session, lab)
        self._course, self._session, self._lab = course, session, lab

    def queue(self, exercise: str = "", student: str = "") -> Fields:
        """The questions and whatever else waits; also all of one exercise, or of one student."""
        rows = standings(self._course, self._lab)
        answers, tasks = self._queue.answers(rows.values()), {*self._queue.lab.questions, exercise}
        wanted = [one for one in answers if one.needs_a_person or one.task.name in tasks]
        others = [answer for answer in wanted if answer.student != student]
        own = [answer for answer in answers if answer.student == student]
        return self._queue.outline() | {
            "entries": self._queue.entries(others) + self._queue.entries(own),
            "students": {answer.submission: answer.student for answer in answers},
            "names": {student: row.name for student, row in rows.items()},
            "notices": notices(rows.values()),
            "labs": self._course.assignments(),
        }

    def entries(self, task: str, submissions: list[str]) -> Fields:
        """Some answers as they are now."""
        answers = [self._queue.answer(submission, task) for submission in submissions]
        return {"entries": self._queue.entries(filter(None, answers))}

    def work(self, task: str, submission: str) -> Fields:
        return self._queue.work(submission, task)

    def save(self, **fields: Any) -> Fields:
        change = Change.parse(fields)
        outcomes = receive(self._queue, change)
        reply = self.entries(change.task, change.submissions)
        self._session.commit()
        return reply | {"outcomes": list(outcomes.values())}

    def rubric(self, task: str, seen: list[Any], lines: list[Fields]) -> Fields:
        change_rubric(self._course, self._lab, task, seen, lines)
        return {}


class _Handler(RequestHandler):
    def initialize(self, course: Course, session: Session, token: str, lab: str) -> None:
        self.course, self.session, self.token, self.lab = course, session, token, lab

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Frame-Options", "DENY")

    def prepare(self) -> None:
        if not secrets.compare_digest(
            self.get_query_argument("token", "").encode(), self.token.encode()
        ):
            self._refuse(403, "Open the address that `autograder mark` printed, with its token.")

    def get(self, name: str) -> None:
        lab = self.get_query_argument("lab", self.lab)
        if name or lab not in self.course.assignments():
            self._refuse(404, "There is no such page.")
        else:
            self.write(page(self.course, lab))

    def post(self, name: str) -> None:
        if name not in Requests.NAMES:
            self._refuse(404, "There is no such request.")
            return
        try:
            requests = Requests(self.course, self.session, self.get_query_argument("lab", self.lab))
            self.write(getattr(requests, name)(**json.loads(self.request.body)))
        except Refusal as refusal:
            self._refuse(400, str(refusal))
        except OperationalError as error:
            self._refuse(503, f"The gradebook cannot be written: {error.orig}.")
        except OSError as error:
            self._refuse(503, f"The course folder cannot be used: {error}.")
        finally:
            self.session.rollback()

    def _refuse(self, status: int, why: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(why)


def serve(course: Course, lab: str, port: int | None, browser: bool) -> None:
    """Run until Ctrl-C."""
    sockets, token = _listen(port), secrets.token_hex(24)
    address = f"http://{HOST}:{sockets[0].getsockname()[1]}/?token={token}"

    async def run(session: Session) -> None:
        given = {"course": course, "session": session, "token": token, "lab": lab}
        application = Application([(r"/(.*)", _Handler, given)], log_function=lambda _: None)
        HTTPServer(application).add_sockets(sockets)
        print(f"Mark {lab} at {address}\nCtrl-C stops this.", flush=True)
        if browser:
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)
        await asyncio.Event().wait()

    with course.gradebook() as gradebook, suppress(KeyboardInterrupt):
        asyncio.run(run(gradebook.db))


def _listen(port: int | None) -> list[Any]:
    try:
        return bind_sockets(USUAL_PORT if port is None else port, HOST)
    except OSError as error:
        if port is None:
            return bind_sockets(0, HOST)
        raise Refusal(f"Cannot use port {port}: {error.strerror}. Name another.") from None
