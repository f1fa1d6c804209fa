"""`--format junit`: a suite for each file and a case for each claim. What fails the run fails its case."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..report import FileResult
from .findings import Finding, Names, claim_finding, file_findings
from .styled import printable  # XML 1.0 has no way to write a control character


def junit_text(files: Iterable[FileResult], strict: bool) -> str:
    root = Element("testsuites", name="derive")
    root.extend([_suite(file, strict) for file in files])
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _suite(file: FileResult, strict: bool) -> Element:
    path = printable(file.path)
    suite = Element("testsuite", name=path)
    names = Names()

    def add(name: str, finding: Finding, seconds: float = 0, skipped: bool = False) -> None:
        case = SubElement(suite, "testcase", name=names.fresh(name), classname=path, file=path, time=f"{seconds:.3f}")
        message = printable(finding.diagnostic.message)
        if finding.status:
            tag = "error" if finding.status in (2, 4) else "failure"
            SubElement(case, tag, message=message, type=finding.level).text = finding.text(file)
        elif skipped:
            SubElement(case, "skipped", message=message)

    for finding in file_findings(file):
        add(finding.title, finding)
    for claim in file.claims:
        add(claim.name, claim_finding(claim, strict), claim.seconds, claim.outcome == "skipped")
    _count(suite)
    return suite


def _count(group: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        group.set(attribute, str(len(list(group.iter(tag)))))
    group.set("time", f"{sum(float(case.attrib['time']) for case in group.iter('testcase')):.3f}")
