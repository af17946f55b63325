"""Runs Fast Downward's translator without any named file, so that nothing stays if this process is killed.

Standard input is a JSON list of the domain's text and the problem's. The argument says what goes to standard output:
`translation` is the SAS+ task, and `warnings` is one warning a line. All that the translator prints goes to standard
error.
"""

# ruff: noqa: E402
import sys

# Python looks for modules in its working folder, and the user's may hold anything.
sys.path = [folder for folder in sys.path if folder]

import contextlib
import copy
import importlib
import io
import json
import os
import runpy
import tempfile
from typing import Any

PACKAGE = "fast_downward.translate"
MAX_TRANSLATOR_WARNINGS = 5


def module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def unnamed_file(text: str) -> str:
    """Return a path that leads to the text for as long as this process lives."""
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        return f"/dev/fd/{os.dup(file.fileno())}"


def dropped_actions(task: Any) -> list[str]:
    """Name the actions that could be applied, but whose cost has no value in :init."""
    module("normalize").normalize(task)
    # The translator never grounds such an action. So each action gets a twin without a cost, which it does ground.
    originals = {}
    for action in list(task.actions):
        if action.cost and hasattr(action.cost.expression, "symbol"):
            twin = copy.copy(action)
            twin.cost, twin.effects = None, []
            task.actions.append(twin)
            originals[twin] = action
    if not originals:
        return []
    model = module("build_model").compute_model(module("pddl_to_prolog").translate(task))
    with_value = {(fact.fluent.symbol, *fact.fluent.args) for fact in task.init if hasattr(fact, "fluent")}
    initial_atoms = {fact for fact in task.init if not hasattr(fact, "fluent")}
    changing_atoms = module("instantiate").get_fluent_facts(task, model)

    dropped: dict[str, set[tuple[str, str]]] = {}
    for atom in model:
        action = originals.get(atom.predicate)
        if action is None:
            continue
        objects = dict(zip((parameter.name for parameter in action.parameters), atom.args))
        function = action.cost.expression
        cost = (function.symbol, *(objects.get(argument, argument) for argument in function.args))
        if cost in with_value:
            continue
        # Grounding ignores negative preconditions, such as (not (= ?from ?to)).
        with contextlib.suppress(module("pddl.conditions").Impossible):
            action.precondition.instantiate(objects, initial_atoms, changing_atoms, [])
            call = " ".join([action.name, *atom.args[: action.num_external_parameters]])
            dropped.setdefault(action.name, set()).add((call, " ".join(cost)))

    lines = []
    for name, cases in sorted(dropped.items()):
        call, term = min(cases)
        others = f", and {len(cases) - 1} more of the action {name}" if len(cases) > 1 else ""
        lines.append(f":init gives ({term}) no value, so the translator drops the action ({call}){others}")
    return lines


def warnings(domain: str, problem: str) -> list[str]:
    module("options").set_options([domain, problem])
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        task = module("pddl_parser").open(domain, problem)
    messages = [" ".join(message.split())[:200] for message in printed.getvalue().split("Warning: ")[1:]]
    lines = [f"the translator warns: {message}" for message in messages[:MAX_TRANSLATOR_WARNINGS]]
    if len(messages) > MAX_TRANSLATOR_WARNINGS:
        lines.append(f"the translator has {len(messages) - MAX_TRANSLATOR_WARNINGS} more warnings")
        # This one comes last, and matters most: a plan does not say which of the actions it means.
        if "duplicate actions" in messages[-1]:
            lines.append(f"the last is: {messages[-1]}")
    return lines + dropped_actions(task)


def main() -> None:
    domain, problem = (unnamed_file(text) for text in json.load(sys.stdin.buffer))
    result = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if sys.argv[1] == "warnings":
        with open(result, "w") as output:
            output.writelines(f"{line}\n" for line in warnings(domain, problem))
    else:
        sys.argv[1:] = [domain, problem, "--sas-file", f"/dev/fd/{result}"]
        runpy.run_module(PACKAGE, run_name="__main__")


main()
