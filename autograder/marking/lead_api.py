"""The lead marker's API adds the team's routes to those that every marker has."""

import statistics
from collections import Counter, defaultdict
from dataclasses import asdict

from autograder.errors import UserError
from autograder.gradebook.manual_marks import Answer, read_marks
from autograder.gradebook.mark_editor import change_marks
from autograder.gradebook.markers import change_team, list_markers
from autograder.gradebook.rubrics import ManualMark, Rubric
from autograder.gradebook.second_marks import (
    SampledAnswer,
    draw_sample,
    read_sample,
    set_second_mark,
)
from autograder.gradebook.shares import Shares, load_shares, share_out
from autograder.marking.answer_groups import is_readable
from autograder.marking.api import Json, MarkingApi, by_name
from autograder.reports.headings import headings


class LeadApi:
    """This API shares out the work, reports on the team, and takes second marks."""

    def __init__(self, api: MarkingApi) -> None:
        self._api, self._assignment = api, api.assignment
        self.readers = api.list_readers("") | by_name(self.team, self.sample)
        self.writers = api.writers | by_name(self.share, self.withdraw, self.draw, self.second_mark)

    def team(self) -> Json:
        """Return the markers, and each one's progress and marks on each manually marked part."""
        shares = load_shares(self._assignment)
        names = [name for name, part in self._api.outline.parts.items() if part.is_manual]
        with read_marks(self._assignment) as marks:
            markers, rubrics = list_markers(marks), marks.read_rubrics()
            answers = list(filter(is_readable, marks.answers_to(names)))
            sample = read_sample(marks, answers)
        parts = [
            self._report_on_part(
                name,
                rubrics.get(name) or self._api.default_rubric(name),
                [each for each in answers if each.part == name],
                [each for each in sample if each.answer.part == name],
                shares,
            )
            for name in names
        ]
        team = [{"name": each.name, "has_link": bool(each.link_id)} for each in markers]
        return {"markers": team, "shared_by": shares.by, "parts": parts}

    def sample(self, part: str) -> Json:
        """Return a part's sample as a pile, in which an answer's `mark` is its second mark."""
        with read_marks(self._assignment) as marks:
            sample = read_sample(marks, marks.answers_to([part]))
            serial, rubric = marks.latest_serial(), marks.read_rubrics().get(part)
        sample.sort(key=lambda each: each.answer.submission)  # which says nothing of the marker
        return {
            "serial": serial,
            "questions": {part: self._api.describe_question(part, rubric)},
            "answers": list(map(self._describe_sampled, sample)),
        }

    def share(self, _lead: str, by: str, owners: dict[str, str]) -> Json:
        """Share out the work afresh, with the questions' owners if the lead has chosen them."""
        share_out(self._assignment, by, dict(owners))
        return {}

    def withdraw(self, _lead: str, name: str) -> Json:
        """Withdraw a marker's link."""
        change_team(self._assignment, leaving=[str(name)])
        return {}

    def draw(self, lead: str, size: int) -> Json:
        """Add some of each other marker's marks on each part to the sample."""
        if not isinstance(size, int) or size < 1:
            raise UserError("Give the size of the sample as a whole number, such as 5.")
        with change_marks(self._assignment, lead) as editor:
            return {"drawn": draw_sample(editor, size)}

    def second_mark(self, lead: str, part: str, seen: dict[str, str], old: Json, new: Json) -> Json:
        """Change a second mark, which leaves the mark that counts as it is."""
        old_mark, new_mark = ManualMark.from_json(old), ManualMark.from_json(new)
        with change_marks(self._assignment, lead) as editor:
            set_second_mark(editor, part, seen, old_mark, new_mark)
        return {}

    def _describe_sampled(self, sampled: SampledAnswer) -> Json:
        answer = sampled.answer
        return self._api.describe_answer(answer) | {
            "mark": asdict(sampled.second),
            "needs_marker": True,
            "is_blank": False,
            "group": answer.submission,
            "first": {"marker": sampled.first_marker, "mark": asdict(sampled.first)},
            "counting": {"marker": answer.scorer, "mark": asdict(answer.mark)},
        }

    def _report_on_part(
        self,
        name: str,
        rubric: Rubric,
        answers: list[Answer],
        sample: list[SampledAnswer],
        shares: Shares,
    ) -> Json:
        """Return each person's figures for one part, by name, and its sample's marks."""
        points = self._api.outline.parts[name].points
        first_marks = {each.answer.submission: each for each in sample}

        def score(answer: Answer, mark: ManualMark) -> float | None:
            return mark.score(rubric, points, answer.seen.automatic)

        given, left = defaultdict[str, list[float]](list), Counter[str]()
        for each in answers:
            marker, mark = each.scorer, each.mark
            sampled = first_marks.get(each.submission)
            # A marker's mean is of their own marks, even those that a second mark has replaced.
            if sampled and marker and marker == sampled.second_marker:
                marker, mark = sampled.first_marker, sampled.first
            if (number := score(each, mark)) is not None:
                given[marker].append(number)
            elif each.needs_marker:
                left[shares.owner_of(name, each.submission)] += 1
        return {
            "name": name,
            "title": headings(self._assignment)[name],
            "points": points,
            "owner": shares.owner_of(part=name),
            "people": [
                {
                    "name": person,
                    "marked": len(given[person]),
                    "mean": statistics.fmean(given[person]) if given[person] else None,
                    "left": left[person],
                }
                for person in sorted({*given, *left})
            ],
            "sample": [
                {
                    "submission": each.answer.submission,
                    "marker": each.first_marker,
                    "first": score(each.answer, each.first),
                    "second": score(each.answer, each.second),
                    "counting": score(each.answer, each.answer.mark),
                }
                for each in sample
            ],
        }
