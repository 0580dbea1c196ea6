"""How alike two sets of jobs are. It shares no code with the models that it judges."""

import csv
import io
from collections import Counter
from collections.abc import Sequence


def ks_distance(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sample Kolmogorov-Smirnov statistic."""
    ours, theirs = Counter(first), Counter(second)
    lead = distance = 0.0
    for value in sorted(ours.keys() | theirs.keys()):
        lead += ours[value] / len(first) - theirs[value] / len(second)
        distance = max(distance, abs(lead))
    return distance


class Jobs:
    """The jobs of a CSV text that have a size and took any time."""

    def __init__(self, text: str) -> None:
        rows = [row for row in csv.DictReader(io.StringIO(text))
                if row["cpus"] and int(row["runtime"] or 0)]
        submissions = [int(row["submit"]) for row in rows]
        self.span_s = max(submissions) - min(submissions)
        self.sizes = [int(row["cpus"]) for row in rows]
        self.runtimes_s = [int(row["runtime"]) for row in rows]
        self.accuracies = [
            int(row["runtime"]) / int(row["time_limit"]) for row in rows if row["time_limit"]
        ]
        self.cpu_s = sum(size * time_s for size, time_s in zip(self.sizes, self.runtimes_s))

    def distances(self, other: "Jobs") -> list[float]:
        """In size, run time and accuracy."""
        return [
            ks_distance(self.sizes, other.sizes),
            ks_distance(self.runtimes_s, other.runtimes_s),
            ks_distance(self.accuracies, other.accuracies),
        ]
