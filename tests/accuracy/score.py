#!/usr/bin/env python3
"""Prints the tables of docs/accuracy.md from trainlint's findings and a file of labels."""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Place = tuple[str, str, int, str]


@dataclass(frozen=True)
class Label:
    is_true: bool
    is_worth_acting_on: bool
    code: str


@dataclass(frozen=True)
class Finding:
    repository: str
    rule: str
    level: str
    label: Label | None


def read_labels(path: Path) -> dict[Place, Label]:
    with path.open(encoding="utf-8", newline="") as file:
        return {
            (row["repository"], row["file"], int(row["line"]), row["rule"]): Label(
                row["true"] == "true", row["worth"] == "yes", row["code"]
            )
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        }


def shown_findings(report: Path, labels: dict[Place, Label]) -> Iterator[Finding]:
    for each in json.loads(report.read_bytes())["findings"]:
        if each["level"] != "advice" and "same_cause_as" not in each:
            label = labels.get((report.stem, each["file"], each["line"], each["rule"]))
            yield Finding(report.stem, each["rule"], each["level"], label)


def print_row(name: str, findings: list[Finding]) -> None:
    labels = [finding.label for finding in findings if finding.label]

    def share(count: int) -> str:
        # Rounded down, so that 100% means all.
        return f"{count} ({100 * count // len(labels)}%)" if labels else "-"

    true = share(sum(label.is_true for label in labels))
    worth = share(sum(label.is_worth_acting_on for label in labels))
    print(f"| {name} | {len(findings)} | {len(labels)} | {true} | {worth} |")


def print_table(title: str, findings: list[Finding], key: Callable[[Finding], str]) -> None:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    print(f"| {title} | Shown | Judged | True | Worth acting on |\n|---|---|---|---|---|")
    for name in sorted(groups):
        print_row(name, groups[name])
    print_row("**All**", findings)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="findings, as REPOSITORY.json")
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_name("labels.tsv"))
    arguments = parser.parse_args()
    labels = read_labels(arguments.labels)
    findings = [each for report in arguments.reports for each in shown_findings(report, labels)]
    print_table("Level", findings, lambda finding: f"`{finding.level}`")
    print_table("Code", findings, lambda each: each.label.code if each.label else "not judged")
    print_table("Rule", findings, lambda finding: f"`{finding.rule}`")
    print_table("Repository", findings, lambda finding: finding.repository)


if __name__ == "__main__":
    main()
