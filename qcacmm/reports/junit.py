"""JUnit XML, which CI systems show as test results: one test case for each file."""

from collections.abc import Sequence

from lxml import etree

from qcacmm.formats.files import PathLike, replacing
from qcacmm.reports.markup import add
from qcacmm.reports.verdicts import MISMATCH_HEADER, Verdict, mismatch_row

_MOST_MISMATCHES = 50


def write_junit(verdicts: Sequence[Verdict], path: PathLike) -> None:
    statuses = [verdict.status for verdict in verdicts]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("error")),
    }
    root = etree.Element("testsuites", counts)
    suite = add(
        root, "testsuite", name="qcacmm verify", time=f"{sum(verdict.seconds for verdict in verdicts):.3f}", **counts
    )
    for verdict in verdicts:
        case = add(suite, "testcase", classname="qcacmm.verify", name=verdict.path, time=f"{verdict.seconds:.3f}")
        if not verdict.report:
            add(case, "error", verdict.error, message=verdict.error)
        elif not verdict.report.passed:
            rows = map(mismatch_row, verdict.report.mismatches[:_MOST_MISMATCHES])
            lines = [", ".join(f"{key} {value}" for key, value in zip(MISMATCH_HEADER, row)) for row in rows]
            add(case, "failure", "\n".join([*verdict.details, *lines]), message=verdict.summary)
        else:
            add(case, "system-out", "\n".join([verdict.summary, *verdict.details]))
    with replacing(path) as file:
        file.write(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True))
