"""Classifies how a test ended, and reports its outcome."""

import os

from .. import unsupported
from . import explain, report
from .access import CandidateAccess, Failure
from .plan import TESTS_FILE, Plan
from .report import Evidence, Outcome

SKIP_CLASSES = frozenset({"Skipped", "SkipTest", "XFailed"})
# Fixtures of pytest plugins that are not installed in the guest.
PLUGIN_FIXTURES = frozenset(
    "anyio_backend benchmark faker freezer fs httpx_mock mocker requests_mock snapshot".split()
)
REMOVED_ASSERTIONS = frozenset(
    """
    assert_ assertAlmostEquals assertDictContainsSubset assertEquals assertNotAlmostEquals
    assertNotEquals assertNotRegexpMatches assertRaisesRegexp assertRegexpMatches failIf failIfEqual
    failUnless failUnlessEqual failUnlessRaises
    """.split()
)
_exit = os._exit


class OutcomeReporter:
    def __init__(self, plan: Plan, candidate: CandidateAccess, needs_evidence: bool) -> None:
        """Only the first failure gets evidence, and only if `needs_evidence` is true."""
        self.plan = plan
        self.candidate = candidate
        self.needs_evidence = needs_evidence
        self.has_failed = False

    def report_outcome(self, outcome: Outcome, evidence: Evidence) -> None:
        report.write_outcome(outcome)
        if outcome not in (Outcome.PASSED, Outcome.EXCLUDED):
            if self.needs_evidence or outcome == Outcome.BROKEN:
                report.write_evidence(evidence)
            self.mark_failure()

    def mark_failure(self) -> None:
        self.needs_evidence, self.has_failed = False, True

    def report_success(self) -> None:
        self.report_outcome(*self.candidate.finish_test() or (Outcome.PASSED, Evidence("")))

    def report_marked_skip(self, reason: str) -> None:
        self.candidate.finish_test()
        evidence = Evidence(f"the test did not run to a pass: {reason}")
        self.report_outcome(Outcome(self.plan.marked_skip_outcome), evidence)

    def report_error(self, error: BaseException, is_last: bool) -> None:
        """Reports a test that raised `error`. `is_last` is true if no further test will run."""
        candidate = self.candidate
        override = candidate.finish_test()
        if candidate.has_raised(error):
            candidate.report_exception(error, self.needs_evidence, is_last)
            self.mark_failure()
        elif override and override[0] == Outcome.FAILED:
            self.report_outcome(*override)
        elif failure := self.classify_skip(error) or self.classify_missing_feature(error):
            self.report_outcome(*failure)
        else:
            is_involved = candidate.is_involved()
            report.write_outcome(Outcome.FAILED if is_involved else Outcome.BROKEN)
            if self.needs_evidence or not is_involved:
                report.write_evidence(candidate.explain_failure(error))
            self.mark_failure()

    def classify_skip(self, error: BaseException) -> Failure | None:
        if SKIP_CLASSES.isdisjoint(cls.__name__ for cls in type(error).__mro__):
            return None
        evidence = Evidence(f"the test was skipped: {explain.describe_exception(error)}")
        errors = list(unsupported.walk_exception_chain(error))
        location = next(filter(None, map(explain.find_location, errors)), None)
        if location is None:
            return Outcome(self.plan.marked_skip_outcome), evidence
        if any(map(self.candidate.has_raised, errors)) or not location.contains_any(
            "skip", "xfail"
        ):
            return Outcome.RAISED, evidence
        if (
            location.path == TESTS_FILE
            and location.line_number in self.plan.unconditional_skip_lines
        ):
            return Outcome.EXCLUDED, evidence
        return Outcome.UNSUPPORTED, evidence

    def classify_missing_feature(self, error: BaseException) -> Failure | None:
        if type(error).__name__ == "FixtureLookupError" and not explain.find_location(error):
            name = getattr(error, "argname", None)
            if name in PLUGIN_FIXTURES:
                return Outcome.UNSUPPORTED, Evidence(f"needs the pytest plugin for `{name}`")
            return Outcome.BROKEN, Evidence(
                f"it requests the fixture `{name}`, which is not defined"
            )
        if isinstance(error, AttributeError) and error.name in REMOVED_ASSERTIONS:
            return Outcome.UNSUPPORTED, Evidence(f"needs {error.name}, which Python 3.12 removed")
        feature = check_missing_feature(error)
        if not feature and isinstance(error, ModuleNotFoundError):
            if self.candidate.is_missing_module(error):
                feature = f"the module {error.name} (for the candidate's name, set `module`)"
        return (Outcome.UNSUPPORTED, Evidence(f"needs {feature}")) if feature else None


def check_missing_feature(error: BaseException) -> str | None:
    """Returns the missing feature that caused `error`. For numpy, exits so that the host retries."""
    feature = unsupported.find_missing_feature(error)
    if feature == unsupported.NUMPY:
        unsupported.report_unsupported(error)
        _exit(1)
    return feature
