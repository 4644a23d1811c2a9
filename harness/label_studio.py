"""A real Label Studio on loopback, with its telemetry off. It has an environment of its own."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx

from harness.servers import free_port, process, wait_for_port

_SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SSRF_PROTECTION_ENABLED": "false",  # its webhook goes to a labelfuse on loopback
}
_IN_DJANGO = """
import json, os, sys, label_studio, django
sys.path.insert(0, os.path.dirname(label_studio.__file__))
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
django.setup()
"""
_MAKE_USERS = """
from django.core.management import call_command
call_command("migrate", verbosity=0)
from jwt_auth.models import LSAPIToken
from organizations.models import Organization
from users.models import User
tokens = {}
for name in ("Ada", "Ben", "Cy", "Di"):
    email = f"{name.lower()}@example.com"
    user = User.objects.filter(email=email).first()
    user = user or User.objects.create_user(email=email, first_name=name)
    team = Organization.objects.first() or Organization.create_organization(created_by=user)
    team.add_user(user)
    user.active_organization = team
    user.save()
    tokens[name] = user.get_token().key
team.jwt.legacy_api_tokens_enabled = team.jwt.api_tokens_enabled = True
team.jwt.save()
personal = LSAPIToken.for_user(User.objects.get(first_name="Ada")).get_full_jwt()
print(json.dumps([tokens, personal]))
"""


class LabelStudio:
    """Ada owns it, and has a personal access token beside her legacy one."""

    def __init__(self, stack: ExitStack, environment: Path, folder: Path) -> None:
        self._stack, self._bin, self.folder = stack, environment / "bin", folder
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        settings = {f"LABEL_STUDIO_{name}": one for name, one in _SETTINGS.items()}
        self._variables = os.environ | settings
        self._variables["LABEL_STUDIO_BASE_DATA_DIR"] = str(folder)
        self.tokens, self.personal_token = self.run(_MAKE_USERS)
        self.start()

    def run(self, program: str) -> Any:
        """Run a program on its database, and give the JSON that it prints last."""
        command = [str(self._bin / "python"), "-c", _IN_DJANGO + program]
        done = subprocess.run(command, env=self._variables, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return json.loads(done.stdout.splitlines()[-1])

    def start(self, **settings: str) -> None:
        log = self.folder / "log"
        command = [str(self._bin / "label-studio"), "start", "--no-browser"]
        command += ["--internal-host", "127.0.0.1", "--port", str(self._port)]
        command += ["--data-dir", str(self.folder)]
        own = {f"LABEL_STUDIO_{name}": one for name, one in settings.items()}
        self.server = self._stack.enter_context(process(command, log, env=self._variables | own))
        wait_for_port(self._port, self.server, log)

    def stop(self) -> None:
        self.server.terminate()
        self.server.wait()

    def client(self, user: str = "Ada") -> httpx.Client:
        headers = {"Authorization": f"Token {self.tokens[user]}"}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)
        return self._stack.enter_context(client)


@contextmanager
def label_studio(environment: Path, folder: Path) -> Iterator[LabelStudio]:
    with ExitStack() as stack:
        yield LabelStudio(stack, environment, folder)
