"""One notebook on its way from cells to verdicts, and the choice among a student's notebooks."""

import hashlib

from autograder import inert
from autograder.course import Files, digest_of
from autograder.grade import autograded
from autograder.grade.autograded import Output
from autograder.grade.doubts import Doubts
from autograder.grade.earlier import EarlierReleases
from autograder.grade.judging import Judge, stopped_verdict
from autograder.intake.documents import attachments_of
from autograder.intake.matching import Part
from autograder.intake.reading import Copy
from autograder.intake.rebuilding import Trial, rebuild
from autograder.lab import ANSWER, TEST, Lab, hidden_id, visible_id
from autograder.sandbox.steps import Code, Run, Step, Test
from labkit.checking.judge import PASSED, Verdict
from labkit.checking.names import Statement


class Candidate:
    """A notebook that may be the one that counts. Run `earlier.steps`, then call `judge`."""

    def __init__(self, copy: Copy, lab: Lab, others: Files) -> None:
        self.file_name, self.beside, self.lab, self.others = (
            copy.file_name,
            copy.beside,
            lab,
            others,
        )
        self.rebuilt = rebuilt = rebuild(copy.notebook, lab, others)
        trials = [trial for each in rebuilt.trials.values() for trial in each]
        needed = {statement for trial in trials for statement in trial.statements}
        running = [part for part in rebuilt.parts if part.is_code and part.runs]
        self.steps = {part: self._step(part, needed) for part in running}
        self.earlier = EarlierReleases(copy.notebook, lab, rebuilt, self.steps)
        self.outputs: dict[Part, list[Output]] = {}
        self.verdicts: dict[str, Verdict] = {}
        self.incidents: list[str] = []
        self.held = {name: text.doubt for name, text in rebuilt.written.items() if text.doubt}

    def _step(self, part: Part, needed: set[Statement]) -> Step:
        if part.slot and part.role == TEST:
            record = self.lab.records[part.slot.id]
            # A quiz's inputs are the names of its parts, which the student has seen.
            return Test(record.question(), hidden=record.hidden and record.kind != "quiz")
        # If the cell is stopped, what the answers need of it is run; failing that, its definitions.
        statements, fallback = part.names.statements, None
        definitions = [each for each in statements if each.is_definition]
        essentials = [each for each in statements if each.is_definition or each in needed]
        for kept, more in (definitions, essentials), (essentials, statements):
            if 0 < len(kept) < len(more):
                source = "\n".join(statement.text for statement in kept)
                fallback = Code(source, False, defines_answer=True, goes_on=True, fallback=fallback)
        defines = part.role == ANSWER or not part.names.functions.isdisjoint(self.lab.exercises)
        return Code(part.source, part.shown, defines, not part.is_unchanged, fallback)

    def judge(self, run: Run, judge: Judge, figures: dict[str, list[Output]]) -> None:
        """Reach the verdicts, and hold the doubtful ones. `figures` are the same for everyone."""
        rebuilt, verdicts = self.rebuilt, dict[Part, Verdict]()
        for part, step in self.steps.items():
            if part.slot and part.role == TEST:
                why = (
                    "the notebook could not be finished" if run.abandoned else run.stopped.get(step)
                )
                reply = run.replies.get(step, {})
                verdicts[part] = stopped_verdict(why) if why else judge.verdict(part.slot.id, reply)
        for name in self.lab.exercises:
            self._choose_trial(name, verdicts)
        self.outputs = {part: figures.get(part.slot.id, []) for part in rebuilt.parts if part.slot}
        for part, step in self.steps.items():
            if (why := run.stopped.get(step)) and (part.shown or part.role != TEST):
                self.incidents.append(f"{self._call(part)} was stopped, because {why}.")
            if part.role != TEST:
                self.outputs[part] = self._outputs(part, step, run)
            elif part.slot and part.shown:
                self.verdicts[part.slot.id] = verdicts[part]
                record = self.lab.records[part.slot.id]
                self.outputs[part] = [autograded.verdict_output(record, verdicts[part])]
        if run.abandoned:
            why = f"The notebook could not be run to its end. {run.abandoned}"
            self.held |= dict.fromkeys(self.verdicts, f"{why} Try a larger --timeout.")
        elif failed := self.failed():
            doubts = Doubts(rebuilt, self.steps, run, self.others)
            for test in failed:
                name = self.lab.by_id[test].name
                if why := doubts.about(name, verdicts, hidden=test == hidden_id(name)):
                    self.held[test] = f"{self.lab.label(name)}: {why}"
        blank = {name for name, answer in rebuilt.written.items() if answer.blank}
        self.held |= self.earlier.held(run, self.failed(), blank)

    def _choose_trial(self, name: str, verdicts: dict[Part, Verdict]) -> None:
        """The best version of a function counts.

        In a quiz that would reward trying every option of the hidden parts. So there the last
        version counts, or the last that passes the check.
        """
        trials, tests = self.rebuilt.trials[name], (visible_id(name), hidden_id(name))

        def merit(trial: Trial) -> tuple[float, ...]:
            passed = [verdicts[test].state == PASSED for test in trial.tests]
            if self.lab.records[tests[0]].kind == "quiz":
                return passed[0], self.rebuilt.parts.index(trial.visible)
            return (sum(self.lab.points[t] for t, ok in zip(tests, passed, strict=True) if ok),)

        if (best := max(trials, key=merit)) is not trials[0]:
            self.rebuilt.prefer(self.lab.by_id[name], best)
            self.rebuilt.repairs.append(
                f"{self.lab.label(name)}, or something that it uses, is defined more than once. "
                "Its tests stand below the version that counts."
            )

    def _outputs(self, part: Part, step: Step, run: Run) -> list[Output]:
        is_marked = any(part in answer.cells for answer in self.rebuilt.written.values())
        outputs, incidents = autograded.of_cell(part, step, run, is_marked)
        self.incidents += [f"{self._call(part)} {incident}" for incident in incidents]
        return outputs

    def _call(self, part: Part) -> str:
        """How a note names a cell."""
        if part.slot and part.slot.name:
            label = self.lab.label(part.slot.name)
            if part.role != TEST:
                return f"The answer to {label}"
            kind = "hidden" if self.lab.records[part.slot.id].hidden else "visible"
            return f"The {kind} test of {label}"
        opening = inert.plain(part.source.strip().partition("\n")[0][:40])
        return f"The cell that begins “{opening}”"

    def failed(self) -> list[str]:
        return [test for test, verdict in self.verdicts.items() if verdict.state != PASSED]

    def merit(self) -> tuple[float, float]:
        """The points that it has earned, and those that it still may."""
        points = self.lab.points
        passed = self.verdicts.keys() - set(self.failed())
        return sum(map(points.__getitem__, passed)), sum(
            map(points.__getitem__, self.held.keys() & self.verdicts)
        )

    def unanswered(self) -> set[str]:
        """The tasks that are certainly as they were handed out."""
        rebuilt, slots = self.rebuilt, self.lab.by_id
        blank = {name for name, answer in rebuilt.written.items() if answer.blank}
        blank |= {name for name, text in rebuilt.code.items() if text == slots[name].source}
        return blank - {slots[name].name for name in self.held}

    def digests(self) -> dict[str, str]:
        """By task, a digest of all that a person's mark for it may rest on."""
        given = {
            each.text for slot in self.lab.slots if slot.is_code for each in slot.names.statements
        }
        texts = {
            name: answer.content + sorted({each.text for each in answer.rests_on} - given)
            for name, answer in self.rebuilt.written.items()
        }
        modules = {name: data for name, data in self.beside.items() if name.endswith(".py")}
        for name, source in self.rebuilt.code.items():
            trial = self.rebuilt.trials[name][0]
            own = trial.holder.names.statements if trial.holder else []
            helpers = sorted({each.text for each in trial.statements.difference(own)} - given)
            texts[name] = [source, *helpers]
            if modules and any(
                each.names.imports for each in trial.statements if each.text not in given
            ):
                texts[name].append(digest_of(modules))
        digests = {name: digest_of_answer("\n".join(parts)) for name, parts in texts.items()}
        for name, answer in self.rebuilt.written.items():
            if answer.elsewhere:
                digests[name] += digest_of_answer("\n".join(sorted(answer.elsewhere)))
        return digests


def digest_of_answer(answer: str) -> str:
    lines = [line.rstrip() for line in answer.splitlines() if line.strip()]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def best_of(candidates: list[Candidate], left_out: list[str]) -> Candidate:
    """The notebook with most points, holding whatever another of the student's may do better."""
    best = max(candidates, key=Candidate.merit)
    if rest := [candidate for candidate in candidates if candidate is not best]:
        scores = ", ".join(f"{each.file_name} {each.merit()[0]:g}" for each in [best, *rest])
        best.incidents.append(
            f"{len(candidates)} different notebooks were graded, and {best.file_name} counts. "
            f"Their points from visible and hidden tests: {scores}."
        )
    for other in rest:
        _compare_tests(best, other)
        _compare_written(best, other)
    best.incidents += left_out
    if left_out:
        blank = [name for name, answer in best.rebuilt.written.items() if answer.blank]
        for name in best.failed() + blank:
            best.held.setdefault(name, f"Another file may hold better answers. {left_out[0]}")
    return best


def _compare_tests(best: Candidate, other: Candidate) -> None:
    lab, parts = best.lab, best.rebuilt.parts
    for name in lab.exercises:
        tests = [test for test in (visible_id(name), hidden_id(name)) if test in best.failed()]
        better = [test for test in tests if test not in other.failed() or test in other.held]
        for test in better:
            why = f"{lab.label(name)}: it passes in {other.file_name}, but not in {best.file_name}."
            if test in other.held:
                why = best.held.get(test) or f"In {other.file_name}, {other.held[test]}"
            best.held[test] = why
        if better:
            quoted = Part(True, f"# In {other.file_name}:\n{other.rebuilt.code[name]}", runs=False)
            parts.insert(parts.index(best.rebuilt.trials[name][0].hidden) + 1, quoted)


def _compare_written(best: Candidate, other: Candidate) -> None:
    """Put an answer that differs into the same cell, so that the marker sees both."""
    for name, theirs in other.rebuilt.written.items():
        ours = best.rebuilt.written[name]
        known = "\n".join(ours.content)
        new = [text for text in theirs.content if text.strip() not in known]
        if theirs.blank or not new:
            continue
        code = [f"```python\n{text}\n```" for text in theirs.code if text in new]
        texts = [f"*In {other.file_name}:*", theirs.part.source, *code]
        ours.part.source = "\n\n".join(texts if ours.blank else [ours.part.source, *texts])
        ours.part.attachments = attachments_of([theirs.part, ours.part])
        ours.blank, ours.part.shown = False, True
        label = best.lab.label(name)
        best.held[name] = f"{label} has another answer in {other.file_name}. Mark the better one."
