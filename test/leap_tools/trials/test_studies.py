"""What `leap eval` plans, resumes and writes, without a graph."""

import csv
from collections import Counter
from html.parser import HTMLParser

import pytest
from scipy.stats import binomtest

from leap_core.failures import InputError
from leap_core.files import write_text
from leap_tools.bags.writer import BagWriter
from leap_tools.trials.command import Record
from leap_tools.trials.rates import summarise, wilson
from leap_tools.trials.reports import discard_unwanted, write_reports
from leap_tools.trials.running import plan_study
from leap_tools.trials.setups import Choices, differing_nodes
from leap_tools.trials.study import file_name
from leap_tools.trials.tables import write_tables

COMPARISON = """\
trials: 6
tasks: [T1, novel]
parameters: {supervisor: {max_retries: 1}}
setups:
  closed:
  open: {supervisor.closed_loop: false, supervisor.max_retries: 0}
"""
HOSTILE = r"=1+1 <script>&\input{x} 100%_$#"


def planned(folder, text=COMPARISON, trials=None, **choices):
    (folder / "suite.yaml").write_text(text)
    return plan_study(str(folder / "suite.yaml"), Choices(**choices), trials, out=folder / "out")


def finish(study, slot, success=True, **found):
    account = {"failure": None, "reason": None, "primitives": [], "retries": []}
    account |= {"seconds": 1, "first_motion": 2, "memory_mb": 5000} | found
    study.add(slot, None, success=success, believed=True, achieved=success, **account)


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 20), (7, 9), (113, 120), (50, 50)])
def test_the_interval_is_wilsons(successes, trials):
    wanted = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(successes, trials) == pytest.approx(wanted)


def test_a_set_up_wins_over_the_command_line_and_that_over_the_file(tmp_path):
    study = planned(tmp_path, settings=("supervisor.max_retries=3",))
    assert [entry.name for entry in study.suite.entries] == ["T1", "T7", "T8", "T9"]
    assert differing_nodes(*study.setups.values()) == ["supervisor"]
    supervisors = [s for graph in study.setups.values() for s in graph if s.name == "supervisor"]
    assert [spec.parameters["max_retries"] for spec in supervisors] == [3, 0]


def test_on_the_robot_each_layout_gets_every_set_up_in_a_secret_order_that_resumes(tmp_path):
    first, again = (planned(tmp_path, robot="mock") for _ in range(2))
    with first.opened():
        finish(first, first.slots[0])
        with pytest.raises(InputError, match="another `leap eval`"), again.opened():
            pass
    with again.opened():
        assert again.missing == first.slots[1:]
    pairs = list(zip(first.slots[::2], first.slots[1::2], strict=True))
    assert all((a.entry, a.seed) == (b.entry, b.seed) and a.setup != b.setup for a, b in pairs)
    assert len(Counter(a.setup for a, _ in pairs)) == 2  # fails once in 2**23 runs
    assert {slot.name.rpartition("-")[2] for slot in first.slots} == {"1", "2"}


def test_trials_and_set_ups_can_be_added_but_unlike_trials_are_never_pooled(tmp_path):
    study = planned(tmp_path)
    with study.opened():
        finish(study, study.slots[1])
    larger = planned(tmp_path, COMPARISON + "  slow: {arm.limits.tool_speed: 0.1}\n", trials=7)
    with larger.opened():
        assert (len(larger.done), len(larger.slots)) == (1, 84)
    changed = planned(tmp_path, COMPARISON.replace("max_retries: 0", "max_retries: 2"))
    with pytest.raises(InputError, match="other code, weights or settings"), changed.opened():
        pass


@pytest.mark.parametrize(
    ("text", "choices", "words"),
    [
        ("tasks: [traned]", {}, "nearest is trained"),
        ("tasks: [T1, trained]", {}, "T1 twice"),
        ("tasks: [T1, libero-goal]", {}, "mixes"),
        ("tasks: [libero-goal:10]", {}, "libero-goal:9"),
        ("tasks: {mine: {instruction: wave}}", {}, "only an operator"),
        ("tasks: D1", {"robot": "mock"}, "only sim"),
        ("tasks: T1", {"robot": "ur5e"}, "robot_ip"),
        ("tasks: T1", {"reset_between_steps": True}, "LIBERO"),
        ("{tasks: T1, setups: {a: {superviser.closed_loop: no}}}", {}, "nearest is supervisor"),
        (
            "{tasks: T1, setups: {a: , b: {supervisor.closed_lop: no}}}",
            {},
            "nearest is closed_loop",
        ),
        ("{tasks: T1, setups: {a: , b: {supervisor.max_retries: -1}}}", {}, "max_retries"),
        ("{tasks: T1, setups: {a: {supervisor.closed_loop: }}}", {}, "needs a number"),
        (
            "{tasks: T1, setups: {a: {supervisor.require_acceptance: no}}}",
            {"robot": "mock"},
            "waits",
        ),
    ],
)
def test_what_cannot_run_is_refused_before_any_node_starts(tmp_path, text, choices, words):
    with pytest.raises(InputError, match=words):
        planned(tmp_path, text, **choices)
    assert not (tmp_path / "out").exists()


def test_no_name_leaves_the_folder_or_takes_anothers_file():
    names = [file_name(text) for text in ("../x", "a b", "a_b", "é", "è", "x" * 300, ".")]
    assert len(set(names)) == len(names)
    assert all(name.replace("_", "").isalnum() and len(name) < 70 for name in names)


def test_only_a_success_loses_its_bag_and_only_when_asked(tmp_path):
    (bag := tmp_path / "bag").mkdir()
    assert discard_unwanted(bag, Record.REPORTS, success=True) == bag
    assert discard_unwanted(bag, Record.FAILURES, success=False).exists()
    assert discard_unwanted(bag, Record.FAILURES, success=True) is None
    assert not bag.exists()


def test_a_page_that_an_interrupted_run_left_is_still_linked(tmp_path):
    study = planned(tmp_path)
    with study.opened():
        finish(study, slot := study.slots[0])
        BagWriter(study.out / "bag").close()
        study.save(slot.name, study.done[slot.name].model_copy(update={"bag": "bag"}))
        write_text(study.out / f"reports/{slot.name}.html", "")
        write_reports(study, Record.REPORTS, 1)
    assert study.done[slot.name].report == f"reports/{slot.name}.html"


def test_another_suite_file_in_the_folder_is_not_replaced(tmp_path):
    write_text(tmp_path / "out/suite.yaml", "tasks: T2")
    with pytest.raises(InputError, match="would replace"), planned(tmp_path).opened():
        pass


def test_an_interrupted_runs_tables_say_that_it_is_unfinished(tmp_path):
    study = planned(tmp_path)
    with study.opened():
        finish(study, study.slots[0], first_motion=None)
        write_tables(study)
    assert "Unfinished: 48 are planned" in (study.out / "results.html").read_text()
    assert "unfinished" in (study.out / "results.tex").read_text()


def test_the_tables_hold_rates_causes_and_links_and_text_stays_text(tmp_path):
    study = planned(tmp_path, f"{{trials: 4, tasks: T1, setups: {{plain: , '{HOSTILE}': }}}}")
    with study.opened():
        for slot in study.slots:
            failed = slot.setup == HOSTILE and slot.seed > 0
            found = {"stage": "tracking", "reason": "lost;@SUM(A1)", "note": HOSTILE}
            finish(
                study,
                slot,
                not failed,
                report=f"reports/{slot.name}.html",
                **found if failed else {},
            )
        write_tables(study)
    result = summarise(study)
    assert (result["success_rate"], result["false_successes"]) == (5 / 8, 3)
    assert result["setups"][HOSTILE]["causes"] == {"tracking": 3}
    rates, trials = (
        list(csv.DictReader((study.out / name).read_text("utf-8-sig").splitlines()))
        for name in ("results.csv", "trials.csv")
    )
    wanted = ["'" + HOSTILE, "T1", "4", "1", "0.25", "0.0456", "0.6994", "tracking 3"]
    assert list(rates[2].values()) == wanted
    assert (trials[-1]["reason"], trials[0]["report"]) == (
        "lost;'@SUM(A1)",
        "reports/T1-0-plain.html",
    )
    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag, page.handle_data = lambda *tag: tags.append(tag), texts.append
    page.feed((study.out / "results.html").read_text())
    assert HOSTILE in texts
    assert "script" not in dict(tags)
    assert ("a", [("href", "./reports/T1-0-plain.html")]) in tags
    escaped = r"=1+1 \textless{}script\textgreater{}\&\textbackslash{}input\{x\} 100\%\_\$\#"
    table = (study.out / "results.tex").read_text()
    assert f"Task & plain & {escaped} \\\\\n" in table
    assert r"0.25 {\footnotesize[0.05, 0.70] 1/4}" in table
    assert r"\href{run:reports/T1-0-plain.html}" in (study.out / "trials.tex").read_text()
