"""JUnit XML, which CI systems show as test results: one test case for each file."""

import json
from collections.abc import Sequence

from lxml import etree

from qcacmm.formats.files import PathLike, replacing
from qcacmm.reports.markup import add
from qcacmm.reports.verdicts import Verdict, describe_method, mismatch_table

_MOST_MISMATCHES = 50


def write_junit(verdicts: Sequence[Verdict], path: PathLike) -> None:
    statuses = [verdict.status for verdict in verdicts]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail") + statuses.count("marginal")),
        "errors": str(statuses.count("error")),
    }
    root = etree.Element("testsuites", counts)
    suite = add(
        root, "testsuite", name="qcacmm verify", time=f"{sum(verdict.seconds for verdict in verdicts):.3f}", **counts
    )
    for verdict in verdicts:
        _add_case(suite, verdict)
    with replacing(path) as file:
        file.write(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True))


def _add_case(suite: etree._Element, verdict: Verdict) -> None:
    case = add(suite, "testcase", classname="qcacmm.verify", name=verdict.path, time=f"{verdict.seconds:.3f}")
    if not (report := verdict.report):
        add(case, "error", verdict.error, message=verdict.error)
        return
    properties = add(case, "properties")
    facts = {"seed": verdict.seed, **(describe_method(report.method) if report.method else {})}
    for name, value in facts.items():
        add(properties, "property", name=name, value=json.dumps(value) if isinstance(value, dict) else value)
    if report.passed:
        add(case, "system-out", "\n".join([verdict.summary, *verdict.details]))
        return
    header, rows, _ = mismatch_table(report, _MOST_MISMATCHES)
    lines = [", ".join(f"{key} {value}" for key, value in zip(header, row)) for row in rows]
    message = f"MARGINAL: {verdict.summary}" if verdict.status == "marginal" else verdict.summary
    add(case, "failure", "\n".join([*verdict.details, *lines]), message=message, type=verdict.status)
