"""JUnit XML, which CI systems show as test results: one test case for each file."""

import json
from collections.abc import Sequence

from lxml import etree

from qcacmm.formats.files import PathLike, replacing
from qcacmm.reports.json_values import describe_method
from qcacmm.reports.markup import Element, add
from qcacmm.reports.mismatches import MOST_IN_A_FILE, list_mismatches
from qcacmm.reports.verdicts import Verdict


def write_junit(verdicts: Sequence[Verdict], path: PathLike) -> None:
    statuses = [verdict.status for verdict in verdicts]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail") + statuses.count("marginal")),
        "errors": str(statuses.count("error")),
    }
    seconds = sum(verdict.seconds for verdict in verdicts)
    root = etree.Element("testsuites", counts)
    suite = add(root, "testsuite", name="qcacmm verify", time=f"{seconds:.3f}", **counts)
    for verdict in verdicts:
        _add_case(suite, verdict)
    with replacing(path) as file:
        file.write(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True))


def _add_case(suite: Element, verdict: Verdict) -> None:
    case = add(suite, "testcase", classname="qcacmm.verify", name=verdict.path, time=f"{verdict.seconds:.3f}")
    report = verdict.report
    if not report:
        add(case, "error", verdict.error, message=verdict.error)
        return
    properties = add(case, "properties")
    add(properties, "property", name="seed", value=verdict.seed)
    for name, value in describe_method(report.method).items():
        add(properties, "property", name=name, value=json.dumps(value) if isinstance(value, dict) else value)
    if report.passed:
        add(case, "system-out", "\n".join([verdict.summary, *verdict.details]))
        return
    lines = verdict.details
    mismatches = list_mismatches(report, MOST_IN_A_FILE)
    for row in mismatches.rows:
        lines.append(", ".join(f"{key} {value}" for key, value in zip(mismatches.header, row)))
    message = f"MARGINAL: {verdict.summary}" if verdict.status == "marginal" else verdict.summary
    add(case, "failure", "\n".join(lines), message=message, type=verdict.status)
