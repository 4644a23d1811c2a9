"""Lists what a release offers to programs: its commands, flags, routes and fields.

To record a release, run this file with that release's `service`, `models` and `migrations` folders
on PYTHONPATH, and save what it prints as `<release>/surface.json`.
"""

import json
import sys
import tempfile


def commands():
    """Each command's flags, and its arguments by position. A `!` marks what is required."""
    import typer

    from labelfuse.cli.main import app

    def walk(command, name):
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        yield (
            name,
            sorted(
                f"{arguments.index(one) if one in arguments else flag}{'!' * one.required}"
                for one in command.params
                for flag in (*one.opts, *one.secondary_opts)
            ),
        )
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(inner, f"{name} {word}")

    return dict(walk(typer.main.get_command(app), "labelfuse"))


def routes():
    """Each route's operation id, and the fields that it takes and gives."""
    from labelfuse.api.app import create_app
    from labelfuse.settings import Settings

    with tempfile.TemporaryDirectory() as folder:
        document = create_app(Settings(data_dir=folder)).openapi()

    def fields(schema, prefix):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
            yield from fields(inner, prefix)
        for name, inner in schema.get("properties", {}).items():
            is_required = prefix.startswith("body") and name in schema.get("required", ())
            yield f"{prefix}.{name}{'!' * is_required}"
            yield from fields(inner, f"{prefix}.{name}")

    def listed(operation):
        yield operation["operationId"]
        yield from (one["name"] + "!" * one["required"] for one in operation.get("parameters", ()))
        status = min(operation["responses"])
        parts = {"body": operation.get("requestBody", {}), status: operation["responses"][status]}
        for prefix, part in parts.items():
            for content in part.get("content", {}).values():
                yield from fields(content.get("schema", {}), prefix)

    return {
        f"{verb.upper()} {path}": sorted(set(listed(operation)))
        for path, operations in document["paths"].items()
        for verb, operation in operations.items()
    }


if __name__ == "__main__":
    json.dump({"commands": commands(), "routes": routes()}, sys.stdout, indent=1)
