"""A project in Label Studio, driven over HTTP as its users would, and its mirror in labelfuse."""

import secrets

from harness.project import ProjectClient
from harness.servers import wait_until

ANIMALS = """
    <Text name="shown" value="$body"/>
    <Choices name="animal" toName="shown"><Choice value="cat"/><Choice value="dog"/></Choices>
"""
CUTE = '<Rating name="cute" toName="shown" maxRating="7"/>'


def view(*parts):
    return f"<View>{''.join(parts)}</View>"


def results(**answers):
    def value(answer):
        if isinstance(answer, dict):
            return answer
        if isinstance(answer, int):
            return {"type": "rating", "value": {"rating": answer}}
        chosen = [answer] if isinstance(answer, str) else answer
        return {"type": "choices", "value": {"choices": chosen}}

    return [{"from_name": name, "to_name": "shown"} | value(one) for name, one in answers.items()]


def checked(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


class StudioProject:
    def __init__(self, studio, config=f"<View>{ANIMALS}{CUTE}</View>"):
        self.studio, self.title = studio, f"Pets {secrets.token_hex(4)}"
        self._clients = {name: studio.client(name) for name in studio.tokens}
        self.id = self.call("POST", "projects/", title=self.title, label_config=config)["id"]
        self.path = f"projects/{self.id}/"

    def call(self, verb, path, listed=None, *, user="Ada", **body):
        return checked(self._clients[user].request(verb, f"/api/{path}", json=listed or body))

    def add(self, tasks):
        if isinstance(tasks, int):
            tasks = [{"data": {"body": f"pet {one}"}} for one in range(tasks)]
        return self.call("POST", f"{self.path}import?return_task_ids=true", tasks)["task_ids"]

    def answer(self, user, task, given=None, **answers):
        body = {"result": results(**answers), "lead_time": 2.5} | (given or {})
        return self.call("POST", f"tasks/{task}/annotations/", user=user, **body)["id"]

    def next_task(self, user):
        reply = self._clients[user].get(f"/api/{self.path}next/")
        return None if reply.status_code == 404 else checked(reply)["id"]

    def export(self):
        path = f"/api/{self.path}export?exportType=JSON&download_all_tasks=true"
        reply = self._clients["Ada"].get(path)
        return {one["id"]: one for one in checked(reply)}

    def predictions(self, task):
        return self.call("GET", f"predictions/?task={task}")

    def webhooks(self):
        return self.call("GET", f"webhooks/?project={self.id}")

    def lose_events(self):
        for one in self.webhooks():
            self.call("PATCH", f"webhooks/{one['id']}/", is_active=False)

    def request(self, **options):
        address = {"platform": "label-studio", "url": self.studio.url, "remote_project": self.id}
        return address | {"token": self.studio.tokens["Ada"]} | options

    def connect(self, http, **options):
        made = checked(http.post("/v1/connections", json=self.request(**options)))
        mirror = Mirror(http, made["project"])
        assert mirror.idle()["last_error"] is None
        return mirror

    def votes(self, control):
        """By task and person, from a fresh export, in which nobody has answered a task twice."""
        return {
            str(number): {
                str(one["completed_by"]): result["value"].get("rating")
                or result["value"]["choices"][0]
                for one in task["annotations"]
                for result in one["result"]
                if result["from_name"] == control and not one["was_cancelled"]
            }
            for number, task in self.export().items()
        }


class Mirror(ProjectClient):
    def connection(self):
        (one,) = self.get("connections")["connections"]
        return one

    def idle(self):
        def ended():
            now = self.connection()
            is_busy = now["is_syncing"] or (now["tasks_to_write"] and not now["last_error"])
            return None if is_busy else now

        return wait_until(ended)

    def sync(self):
        self.post("connections/sync")
        return self.idle()

    def tasks(self, question):
        return {one["task"]: one for one in self.all_pages("tasks", question=question, limit=1_000)}

    def votes(self, question):
        return {
            task: {vote["annotator"]: vote["label"] for vote in one["annotations"]}
            for task, one in self.tasks(question).items()
        }
