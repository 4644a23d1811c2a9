"""A small server that behaves as Label Studio 1.23 does, in what a connection relies on.

The tests of connections run against both, which is what keeps this one true.
"""

import json
import re
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import httpx

USERS = {"Ada": 1, "Ben": 2, "Cy": 3, "Di": 4}


class Refusal(Exception):
    """Its argument is the status."""


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def found(table, key):
    if int(key) not in table:
        raise Refusal(404)
    return table[int(key)]


def counted(task):
    answered = [one for one in task["annotations"] if not one["was_cancelled"]]
    return task | {
        "total_annotations": len(answered),
        "total_predictions": len(task["predictions"]),
    }


def passes(task, item):
    if item["filter"].endswith("annotations_ids"):
        return any(str(one["id"]) in item["value"].split(",") for one in task["annotations"])
    have, value = task[item["filter"].rpartition(":")[2]], item["value"]
    if item["operator"] == "in":
        return value["min"] <= have <= value["max"]
    return have == value if item["operator"] == "equal" else have >= value


class StandIn:
    def __init__(self):
        self.tokens = {name: f"legacy-of-{name}" for name in USERS}
        self.personal_token = "personal.access.token"
        self.projects, self.tasks, self.webhooks = {}, {}, {}
        self.lock, self._ids, self._events = threading.Lock(), count(1), []
        self._http = httpx.Client(trust_env=False, verify=False)
        self.reset()

    def reset(self):
        self.most_per_page, self.access, self.bytes_sent = 10**9, "access-1", 0
        self.meddle = lambda verb, path, query, reply: reply
        """It may change any reply, or raise a `Refusal`."""

    def client(self, user="Ada"):
        headers = {"Authorization": f"Token {self.tokens[user]}"}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, verify=False)

    def answer(self, verb, target, authorization, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        users = {f"Token {self.tokens[name]}": number for name, number in USERS.items()}
        user = (users | {f"Bearer {self.access}": 1}).get(authorization)
        if path == "/api/token/refresh/" and body["refresh"] == self.personal_token:
            return {"access": self.access}
        if user is None:
            raise Refusal(401)
        name = "_".join([verb.lower(), *re.findall("[a-z]+", path)[1:]])
        numbers = re.findall(r"\d+", path)
        with self.lock:
            self._user, self._query, self._body = user, query, body
            reply = json.loads(json.dumps(getattr(self, name)(*numbers)))
            events, self._events = self._events, []
        for hook, event in events:  # once, and whatever becomes of it
            with suppress(httpx.HTTPError):
                self._http.post(hook["url"], headers=hook["headers"], json=event)
        return self.meddle(verb, path, query, reply)

    def _emit(self, project, action, **payload):
        event = {"action": action, "project": self.projects[project], **payload}
        hooks = [one for one in self.webhooks.values() if one["project"] == project]
        self._events += [(one, event) for one in hooks if one["is_active"]]

    def _new(self, table, **fields):
        number = next(self._ids)
        table[number] = {"id": number, "created_at": now(), "updated_at": now(), **fields}
        return table[number]

    def _of(self, project):
        return [one for one in self.tasks.values() if one["project"] == int(project)]

    def _relabel(self, task):
        people = {one["completed_by"] for one in task["annotations"] if not one["was_cancelled"]}
        task["is_labeled"] = len(people) >= task["overlap"]

    def _annotation(self, task, **fields):
        usual = {"was_cancelled": False, "ground_truth": False, "completed_by": self._user}
        usual |= {"lead_time": None, "parent_prediction": None, "task": task["id"]}
        task["annotations"].append(self._new({}, **usual | fields))
        self._relabel(task)
        return task["annotations"][-1]

    def _prediction(self, task, fields):
        task["predictions"].append(self._new({}, **{"score": None, **fields, "task": task["id"]}))
        return task["predictions"][-1]

    def _held(self, key, number):
        every = {one["id"]: (task, one) for task in self.tasks.values() for one in task[key]}
        task, one = found(every, number)
        task["updated_at"] = one["updated_at"] = now()
        return task, one

    def get_users(self):
        return [{"id": number, "first_name": name} for name, number in USERS.items()]

    def post_projects(self):
        usual = {"skip_queue": "REQUEUE_FOR_OTHERS", "model_version": ""}
        return self._new(self.projects, **usual | self._body)

    def get_projects(self, number):
        return found(self.projects, number)

    def patch_projects(self, number):
        found(self.projects, number).update(self._body)
        for task in self._of(number) if "maximum_annotations" in self._body else ():
            task["overlap"] = self._body["maximum_annotations"]
            self._relabel(task)
        self._emit(int(number), "PROJECT_UPDATED")

    def post_projects_import(self, number):
        made = []
        for given in self._body:
            usual = {"annotations": [], "predictions": [], "overlap": 1, "is_labeled": False}
            made.append(self._new(self.tasks, project=int(number), data=given["data"], **usual))
            for one in given.get("annotations", ()):
                self._annotation(made[-1], **{"ground_truth": True} | one)
            for one in given.get("predictions", ()):
                self._prediction(made[-1], one)
        self._emit(int(number), "TASKS_CREATED", tasks=made)
        return {"task_ids": [one["id"] for one in made]}

    def post_projects_import_predictions(self, _number):
        for one in self._body:
            self._prediction(self.tasks[one["task"]], one)

    def get_projects_export(self, number):
        return self._of(number)

    def get_projects_next(self, number):
        for task in self._of(number):
            people = [one["completed_by"] for one in task["annotations"]]
            has_room = counted(task)["total_annotations"] < task["overlap"]
            if has_room and not task["is_labeled"] and self._user not in people:
                return task
        raise Refusal(404)

    def delete_projects_tasks(self, number):
        for task in self._of(number):
            del self.tasks[task["id"]]

    def get_tasks(self):
        query = json.loads(self._query.get("query", "{}"))
        items = query.get("filters", {}).get("items", ())
        ids = set(query.get("selectedItems", {}).get("included", ()))
        tasks = [one for one in self._of(self._query["project"]) if not ids or one["id"] in ids]
        tasks = [counted(one) for one in tasks if all(passes(one, item) for item in items)]
        totals = {
            k: sum(one[k] for one in tasks) for k in ("total_annotations", "total_predictions")
        }

        def only_included(record):
            return {k: one for k, one in record.items() if k in self._query["include"].split(",")}

        page = tasks[: min(int(self._query["page_size"]), self.most_per_page)]
        page = [one | {"annotations": [*map(only_included, one["annotations"])]} for one in page]
        return totals | {"total": len(tasks), "tasks": list(map(only_included, page))}

    def patch_tasks(self, number):
        found(self.tasks, number).update(self._body, updated_at=now())

    def delete_tasks(self, number):
        task = self.tasks.pop(found(self.tasks, number)["id"])
        self._emit(task["project"], "TASKS_DELETED", tasks=[{"id": task["id"]}])

    def post_tasks_annotations(self, number):
        task = found(self.tasks, number)
        made, task["updated_at"] = self._annotation(task, **self._body), now()
        self._emit(task["project"], "ANNOTATION_CREATED", annotation=made, task=task)
        return made

    def patch_annotations(self, number):
        task, changed = self._held("annotations", number)
        for other in task["annotations"] if self._body.get("ground_truth") else ():
            other["ground_truth"] = False
        changed.update(self._body)
        self._emit(task["project"], "ANNOTATION_UPDATED", annotation=changed, task=task)

    def delete_annotations(self, number):
        task, gone = self._held("annotations", number)
        task["annotations"].remove(gone)
        self._relabel(task)
        self._emit(task["project"], "ANNOTATIONS_DELETED", annotations=[{"id": gone["id"]}])

    def get_predictions(self):
        return found(self.tasks, self._query["task"])["predictions"]

    def post_predictions(self):
        task = found(self.tasks, self._body["task"])
        task["updated_at"] = now()
        return self._prediction(task, self._body)

    def patch_predictions(self, number):
        self._held("predictions", number)[1].update(self._body)

    def get_webhooks(self):
        project = int(self._query["project"])
        return [one for one in self.webhooks.values() if one["project"] == project]

    def post_webhooks(self):
        return self._new(self.webhooks, is_active=True, **self._body)

    def patch_webhooks(self, number):
        found(self.webhooks, number).update(self._body)

    def delete_webhooks(self, number):
        del self.webhooks[found(self.webhooks, number)["id"]]


@contextmanager
def stand_in():
    studio = StandIn()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "null")
            try:
                status = 200
                reply = studio.answer(self.command, self.path, self.headers["authorization"], body)
            except Refusal as refusal:
                status, reply = refusal.args[0], {"detail": self.headers["authorization"]}
            content = json.dumps(reply).encode()
            studio.bytes_sent += len(content)
            self.send_response(status)
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_DELETE = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        studio.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield studio
        server.shutdown()
