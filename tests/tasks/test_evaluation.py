import weakref
from dataclasses import dataclass

from decision_tasks.archive import ModelArchive
from decision_tasks.evaluation import evaluate
from decision_tasks.staging import staging


@dataclass(eq=False)
class Evidence:
    partitions: list

    def merge(self, other):
        return Evidence(self.partitions + other.partitions)


def test_results_are_merged_in_order_as_they_arrive(tmp_path):
    alive, most = weakref.WeakSet(), []

    def spread(function, calls):
        for arguments in calls:
            alive.add(result := Evidence([arguments["partition"]]))
            most.append(len(alive))
            yield result

    with staging(ModelArchive(tmp_path, "pumps"), "run") as draft:
        survey, tally = evaluate(None, range(300), draft, spread)

    assert survey.partitions == tally.partitions == list(range(300))
    assert max(most) <= 3
