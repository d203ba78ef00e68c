"""The Compose file and the Dockerfile agree with the program. Neither is run: that needs a Docker engine."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml

from soffit.cli import main

ROOT = Path(__file__).parents[2]
COMPOSE, DOCKERFILE = (ROOT / "compose.yaml").read_text(), (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
COMMANDS = [service["command"] for service in SERVICES.values() if "build" in service]


@pytest.mark.parametrize("command", [*COMMANDS, json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1])])
def test_each_command_takes_its_options(command):
    name, *options = command
    assert main.commands[name].make_context(name, options).args == []


def test_each_variable_is_one_that_soffit_reads_and_the_docs_explain():
    settings = "".join(file.read_text() for file in (ROOT / "soffit" / "settings").glob("*.py"))
    ours = set(re.findall(r"\b(?:SOFFIT|DATABASE)_[A-Z_]+", COMPOSE + DOCKERFILE))
    assert {name for name in ours if f'"{name}"' not in settings} == set()
    docs = (ROOT / "docs" / "deployment.md").read_text()
    assert {name for name in re.findall(r"\$\{(\w+)", COMPOSE) if name not in docs} == set()
    wanted = re.findall(r"\{\$(\w+)\}", (ROOT / "deploy" / "Caddyfile").read_text())
    assert set(wanted) == SERVICES["proxy"]["environment"].keys()


def test_no_password_has_a_default_and_only_the_proxy_is_published():
    assert set(re.findall(r"\$\{(\w+)", COMPOSE)) == set(re.findall(r"\$\{(\w+):\?", COMPOSE))
    for service in SERVICES.values():
        for name, value in service["environment"].items():
            assert "${" in value or not re.search("PASSWORD|SECRET|AUTH|DATABASE|BROKER", name), name
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]


def test_the_image_is_given_all_that_the_package_needs_and_no_secret():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    needed = {*wheel["packages"], *wheel["force-include"], "LICENSE", "README.md", "pyproject.toml"}
    assert ("*" in lines, {line[1:] for line in lines if line.startswith("!")}) == (True, needed)
    extras = ",".join(re.findall(r"EXTRAS[=:] ?([a-z,]+)", COMPOSE + DOCKERFILE)).split(",")
    assert set(extras) <= project["project"]["optional-dependencies"].keys()
