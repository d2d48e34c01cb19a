"""The `leap rules` commands."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from leap_core.commands import Json, finish, make_app
from leap_core.primitives import Kind
from leap_tools.options import Seed

app = make_app("The rules that say when each primitive has ended.")

Base = Annotated[str, Option("--rules", help="A rule file; by default the shipped one.")]
Episodes = Annotated[
    Path | None, Option(help="A disassembly's folder; by default, simulated demonstrations.")
]
Out = Annotated[Path, Option(help="The rule file to write.", dir_okay=False)]


@app.command()
def show(
    rules: Base = "",
    params: Annotated[Path | None, Option(help="A ROS parameter file that names rules.")] = None,
    as_json: Json = False,
) -> None:
    """Print the rule code in use."""
    from primitive_assembler.rules import Rules, rules_path

    if params and not rules:
        from leap_tools.node_settings import checked_settings
        from primitive_assembler.monitor import MonitorSettings

        rules = checked_settings("switch_monitor", MonitorSettings, "cpu", params).rules
    loaded = Rules(rules_path(rules))
    result = {"path": str(rules_path(rules)), "sha256": loaded.digest, "code": loaded.code}
    finish(result, as_json, loaded.code.removesuffix("\n"))


@app.command()
def check(
    file: Annotated[Path, Argument(help="A rule file.")],
    episodes: Episodes = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Vet a rule file, and run both its forms on demonstrations."""
    from leap_tools.rules.checking import judge
    from leap_tools.rules.examples import load_examples
    from primitive_assembler.rule_syntax import RuleError
    from primitive_assembler.rules import Rules, read_code

    try:
        rules = Rules(read_code(file))
    except RuleError as error:
        text = "\n".join(f"{file}: {problem}" for problem in error.problems)
        refusal = {"success": False, "loads": False, "problems": error.problems}
        return finish(refusal, as_json, text, success=False)
    examples = load_examples(episodes, seed)
    lines, problems, primitives = [], [], {}
    for kind in Kind:
        verdict = judge(rules, kind, examples)
        right = verdict.examples - len(verdict.misses)
        primitives[kind.value] = {"examples": verdict.examples, "right": right}
        score = f"{right} of {verdict.examples} right" if verdict.examples else "not tried"
        lines.append(f"{kind.value}: {score}")
        if not verdict.passed:
            problems.append(f"{kind.value}: {verdict.misses[0]}")
    result = {"success": not problems, "loads": True, "problems": problems, "sha256": rules.digest}
    result |= {"primitives": primitives, "oracle": episodes is None}
    lines += ["", *problems, f"{file} {'fails' if problems else 'passes'}."]
    return finish(result, as_json, "\n".join(lines), success=not problems)


@app.command()
def fit(
    episodes: Annotated[Path, Argument(help="A disassembly's folder, with corrected ends.")],
    out: Out,
    rules: Base = "",
    as_json: Json = False,
) -> None:
    """Fit the thresholds to corrected episodes."""
    from leap_core.files import write_text
    from leap_tools.rules.examples import load_examples
    from leap_tools.rules.fitting import fit_thresholds, mean_error, thresholds
    from primitive_assembler.rules import Rules, rules_path

    old = Rules(rules_path(rules)).code
    examples = load_examples(episodes, only_corrected=True)
    new = fit_thresholds(old, examples)
    write_text(out, new)
    before, after = thresholds(old), thresholds(new)
    changed = {
        name: [before[name], value] for name, value in after.items() if value != before[name]
    }
    errors = [round(mean_error(code, examples), 3) for code in (old, new)]
    lines = [f"{name}: {was:g} -> {now:g}" for name, (was, now) in changed.items()]
    lines.append(f"Mean error of {len(examples)} boundaries: {errors[0]} s -> {errors[1]} s.")
    result = {"out": str(out), "changed": changed, "boundaries": len(examples)}
    result |= {"error_before": errors[0], "error_after": errors[1]}
    finish(result, as_json, "\n".join([*lines, f"Wrote {out}"]))


@app.command()
def generate(
    url: Annotated[str, Option(help="An OpenAI-compatible server, up to and including /v1.")],
    model: Annotated[str, Option(help="The model's name on that server.")],
    out: Out,
    primitive: Annotated[
        list[Kind] | None, Option(help="Write only this rule, and keep the others of --rules.")
    ] = None,
    rules: Base = "",
    episodes: Episodes = None,
    seed: Seed = 0,
    attempts: Annotated[int, Option(min=1, max=50, help="For each primitive.")] = 5,
    max_tokens: Annotated[int, Option(min=16, help="Of one answer.")] = 4096,
    timeout: Annotated[float, Option(min=0.01, max=3600, help="For one answer, s.")] = 180.0,
    as_json: Json = False,
) -> None:
    """Have a language model write rules. Only code that passes `check` is written to --out."""
    from leap_core.chat import ServerChat
    from leap_core.files import write_text
    from leap_core.web import ServerError
    from leap_tools.rules.examples import load_examples
    from leap_tools.rules.writing import Writer
    from primitive_assembler.rules import Rules, rules_path

    examples = cache(partial(load_examples, episodes, seed, only_corrected=True))
    shown = {example.kind for example in examples()} if episodes else set(Kind)
    code = Rules(rules_path(rules)).code if primitive or episodes or rules else ""
    writer = Writer(ServerChat(url, model, timeout), examples, code, attempts, max_tokens)
    reason = ""
    try:
        for kind in primitive or [kind for kind in Kind if kind in shown]:
            if kind not in writer.passed and not writer.write(kind):
                reason = f"No rule for {kind.value} passed in {attempts} attempts."
                break
    except ServerError as error:
        reason = str(error)
    passed = [kind.value for kind in Kind if kind in writer.passed]
    result: dict[str, Any] = {"success": not reason, "passed": passed, "attempts": writer.log}
    if reason:
        text = f"{reason.rstrip('.')}. {out} was not written."
        if passed:
            unfinished = out.with_suffix(".partial.py")
            write_text(unfinished, writer.code)
            text += f" The rules that did pass ({', '.join(passed)}) are in {unfinished}."
        return finish(result | {"reason": text}, as_json, text, success=False)
    write_text(out, writer.code)
    result |= {"out": str(out), "sha256": Rules(writer.code).digest}
    return finish(result, as_json, f"Wrote {out}")
