"""Which tests run, and in which process.

`--quick` runs the tests that need no server, no torch and little time. A test is slow if it is
marked so, or if a fixture or a parameter shows that it needs a server. Property tests and those
marked `thorough` are left out too, unless a file or folder is named. `--long` adds the costly
variants of what the usual tests cover, such as a slow test's run on SQLite.
"""

import gc
import sys

import pytest

from labelfuse.runtime.garbage_collection import collect_rarely

SLOW_FIXTURES = {"postgres", "embedded", "production", "remote_command", "encoder", "public_data"}
SLOW_PARAMETERS = {"deployment": "production", "database": "postgres"}
IMPORT_TORCH = ("test_superla.py", "test_fine_tuning.py", "test_classifier.py", "test_hub_model.py")
# The longest start first, so that none is left running alone at the end. The shared deployments
# come after those with servers of their own, since each runs on until the last test.
FIRST_GROUPS = ("classifier/test_classifier", "deploy/test_install", "deploy/test_faults")
FIRST_GROUPS += ("compatibility/test_stored_data", "api/test_openapi", "cli/test_servers")
FIRST_GROUPS += ("production", "dashboard", "embedded", "models/test_hub_model")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")
    parser.addoption("--long", action="store_true", help="add the tests that are marked long")


def pytest_configure(config):
    collect_rarely()
    if config.getoption("--quick"):
        sys.meta_path.insert(0, _NoTorch)
        config.option.doctestmodules = False  # they would import every module


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("--quick") and collection_path.name in IMPORT_TORCH) or None


def pytest_collection_modifyitems(config, items):
    def leave_out(is_unwanted):
        config.hook.pytest_deselected(items=list(filter(is_unwanted, items)))
        items[:] = [item for item in items if not is_unwanted(item)]

    if not config.getoption("--long"):
        leave_out(is_long)
    if config.getoption("--quick"):
        leave_out(is_slow)
        if config.args_source != config.ArgsSource.ARGS:
            leave_out(is_thorough)
    else:
        groups = {item: group_of(item) for item in items}
        for item, group in groups.items():
            item.add_marker(pytest.mark.xdist_group(group))
        ranks = {group: rank for rank, group in enumerate(FIRST_GROUPS)}
        items.sort(key=lambda item: ranks.get(groups[item], len(ranks)))


def pytest_collection_finish():
    gc.freeze()  # every module has been imported, and collections need not walk them again


@pytest.fixture(autouse=True)
def _no_servers_in_the_quick_tier(request, monkeypatch):
    def refuse(*_arguments, **_options):
        pytest.fail("this test starts a server, so mark it slow")

    if request.config.getoption("--quick"):
        monkeypatch.setattr("harness.servers.process", refuse)


def is_slow(item):
    parameters = _parameters(item)
    return bool(
        item.get_closest_marker("slow")
        or SLOW_FIXTURES.intersection(item.fixturenames)
        or any(parameters.get(name) == value for name, value in SLOW_PARAMETERS.items())
    )


def is_long(item):
    """A slow test runs on Postgres. It keeps its run on SQLite only by naming that deployment."""
    is_named = any("deployment" in one.args[0] for one in item.iter_markers("parametrize"))
    is_twin = _parameters(item).get("deployment") == "embedded" and is_slow(item) and not is_named
    return is_twin or item.get_closest_marker("long")


def is_thorough(item):
    return any(map(item.get_closest_marker, ("thorough", "hypothesis")))


def group_of(item):
    """One process runs all tests of a group, so that what they share is started only once."""
    if item.path.parent.name == "dashboard":
        return "dashboard"
    wanted = {*item.fixturenames, _parameters(item).get("deployment")}
    if "production" in wanted:
        return "production"
    if "embedded" in wanted and is_slow(item):
        return "embedded"
    return f"{item.path.parent.name}/{item.path.stem}"


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


class _NoTorch:
    @staticmethod
    def find_spec(name, _path, _target=None):
        if name == "torch":
            raise ModuleNotFoundError("the quick tier has no torch", name=name)
