"""Shows JSON as short lines that keep the order of its keys and the spelling of its numbers."""

import json
import math
import re
from itertools import pairwise

WIDTH = 200
FRACTION = re.compile(r"(\d+\.\d+(?:e[-+]?\d+)?)")


class Number(str):
    """A number as it was written, since hashes tell `3` from `3.0`."""


def parse(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def agree(left, right):
    """Whether two texts are equal, but for the last bits of a double, which depend on the libm."""
    if left == right:
        return True
    ours, theirs = FRACTION.split(left), FRACTION.split(right)
    return ours[::2] == theirs[::2] and all(
        a == b or (max(len(a), len(b)) > 15 and math.isclose(float(a), float(b), rel_tol=1e-14))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


class Printer:
    """Shows a record by how it differs from the most similar one that it knows or has shown."""

    def __init__(self):
        self.known = {}  # By name: the record, and the set of its fields as texts.
        self.latest = {}  # By key: its last long value.
        self.shown = 0

    def remember(self, name, record):
        self.known[name] = (record, fields_of(record))

    def lines(self, value, like=None, label=""):
        if isinstance(value, dict) and "model_id" in value:
            return self.record_lines(value, label)
        text = inline(value)
        if isinstance(value, dict) and len(text) > WIDTH:
            return [label + "{", *indented(self.member_lines(value, like)), "}"]
        if isinstance(value, list) and len(text) > WIDTH and ("{" in text or "[" in text[1:]):
            items = [line for item in value for line in self.lines(item)]
            return [label + "[", *indented(items), "]"]
        return [label + text]

    def record_lines(self, record, label):
        fields = fields_of(record)
        name = max(self.known, key=lambda other: len(fields & self.known[other][1]), default=None)
        like = self.known[name][0] if name else {}
        if agree(inline(record), inline(like)):
            return [f"{label}the same as {name}"]
        self.shown += 1
        self.remember(f"record {self.shown}", record)
        heading = f"{label}record {self.shown}, beside {name} {{"
        return [heading, *indented(self.member_lines(record, like)), "}"]

    def member_lines(self, members, like):
        """`= a .. z` stands for the members of `like` from a to z, in its order."""
        like = like if isinstance(like, dict) else {}
        successor = dict(pairwise(like))
        lines, previous = [], None
        for key, value in members.items():
            if key in like and agree(inline(value), inline(like[key])):
                if lines and lines[-1].startswith("= ") and successor.get(previous) == key:
                    lines[-1] = f"{lines[-1].split(' .. ')[0]} .. {key}"
                else:
                    lines.append(f"= {key}")
            else:
                new = self.value_lines(key, value, like.get(key))
                fits = lines and len(new) == 1 and len(lines[-1]) + len(new[0]) < WIDTH
                if fits and lines[-1].startswith('"'):
                    lines[-1] += ", " + new[0]
                else:
                    lines += new
            previous = key
        return lines

    def value_lines(self, key, value, like):
        """`as above` is the long value that was last shown under this key."""
        text = inline(value)
        if len(text) > WIDTH // 2 and not like:
            if agree(text, self.latest.get(key, "")):
                return [f"{inline(key)}: as above"]
            self.latest[key] = text
        return self.lines(value, like, f"{inline(key)}: ")


def fields_of(record):
    return {(key, inline(value)) for key, value in record.items()}


def indented(lines):
    return [" " + line for line in lines]
