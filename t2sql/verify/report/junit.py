"""As JUnit XML."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from t2sql.present.tables import terminal_table
from t2sql.text import one_line, printable
from t2sql.verify.ablation import Trial
from t2sql.verify.against.compared import Impact
from t2sql.verify.job import JobOutcome
from t2sql.verify.report import impact as told
from t2sql.verify.report.wording import Notice, notice_of, verified_notices
from t2sql.verify.result import CaseResult

_NOT_XML = {0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD}


def outcome_xml(outcome: JobOutcome) -> str:
    """A failure that the baseline has too is skipped, as test runners report an expected failure."""
    suite = Element("testsuite", name="t2sql verify")
    for result in outcome.results:
        case = _case(suite, result)
        if not result.passed:
            _fail(case, notice_of(result, outcome))
    for notice in verified_notices(outcome):
        _fail(SubElement(suite, "testcase", name=one_line(notice.id), classname="verified"), notice)
    for skipped in outcome.skipped:
        case = SubElement(suite, "testcase", name=one_line(skipped.id), classname=one_line(skipped.path.stem))
        SubElement(case, "skipped", message="not reached by the change")
    return _document([suite])


def impact_xml(impact: Impact) -> str:
    """What was accepted, or could not be compared for no fault, is skipped."""
    suite = Element("testsuite", name=one_line(f"t2sql verify --against {impact.against}"))

    def case(name: str) -> Element:
        return SubElement(suite, "testcase", name=one_line(name), classname="against")

    for result in impact.results:
        element = case(result.check.id)
        if result.conclusion != "same":
            message = (
                f"{'accepted' if result.accepted else result.conclusion}: {told.difference_text(result)}"
            )
            detail = SubElement(element, "failure" if result.fails else "skipped", message=one_line(message))
            lines = [result.check.question, result.reason]
            lines += [terminal_table(*told.groups_table(result))] * bool(result.groups)
            lines += [text for cause in result.causes for text in (told.cause_text(cause), *cause.findings)]
            detail.text = printable("\n".join(filter(None, lines)))
    for check in impact.unreached:
        SubElement(case(check.id), "skipped", message="not reached by the change")
    if impact.faults or impact.unbuilt or (impact.reasons and suite.find("testcase/failure") is None):
        message = " ".join([*impact.faults, told.verdict(impact)])
        SubElement(case("set-up"), "failure", message=one_line(message))
    return _document([suite])


def trials_xml(trials: Sequence[Trial]) -> str:
    suites = [Element("testsuite", name=f"{trial.setup.name}: {trial.setup.title}") for trial in trials]
    for suite, trial in zip(suites, trials, strict=True):
        for result in trial.results:
            case = _case(suite, result)
            if not result.passed:
                SubElement(case, "failure", type=result.stage or "", message=one_line(result.difference))
    return _document(suites)


def _case(suite: Element, result: CaseResult) -> Element:
    seconds = sum(result.answer.usage.seconds.values()) if result.answer else 0
    name, file = one_line(result.case.id), one_line(result.case.path.stem)
    return SubElement(suite, "testcase", name=name, classname=file, time=f"{seconds:.3f}")


def _fail(case: Element, notice: Notice) -> None:
    facts = dict(notice.facts)
    message = one_line(f"{notice.label} at {facts['Stage']}: {facts['Difference']}")
    element = SubElement(case, "failure" if notice.fails else "skipped", message=message)
    if notice.fails:
        element.set("type", facts["Stage"])
    lines = [f"{name}: {text}" for name, text in notice.facts]
    element.text = printable("\n".join(lines + [f"{title}:\n{text}" for title, _, text in notice.code]))


def _document(suites: list[Element]) -> str:
    root = Element("testsuites")
    root.extend(suites)
    for suite in suites:
        suite.set("tests", str(len(suite)))
        suite.set("errors", "0")
        for attribute, tag in (("failures", "failure"), ("skipped", "skipped")):
            suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    text = tostring(root, encoding="unicode").translate(_NOT_XML)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
