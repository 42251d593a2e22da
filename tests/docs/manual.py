"""The pages of the manual as examples and tables, and the command line that they describe."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import typer
from markdown_it import MarkdownIt

from utterkin.cli import app

ROOT = Path(__file__).parents[2]
PROGRAM = typer.main.get_command(app)
COMMANDS = PROGRAM.commands

_PROGRAMS = ("utterkin ", "python ", "pytest ", "pip ", "make ", "curl ")
_PLACEHOLDER = re.compile(r"\b(COMMAND|DATA|MODEL|AUDIO|INDEX|NAME|FILE)\b")


@dataclass(frozen=True)
class Example:
    kind: str  # "command", or the language of a fence
    text: str
    output: str = ""  # what the page shows under a command

    @property
    def words(self):
        return shlex.split(self.text, comments=True)


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.text)

    @property
    def headings(self):
        pairs = pairwise(self._tokens)
        return [inline.content for opening, inline in pairs if opening.type == "heading_open"]

    @property
    def spans(self):
        """Whatever is in backticks."""
        return [span for token in self._tokens for span in _spans(token)]

    @cached_property
    def examples(self):
        """In the page's order: every block but a formula, and each whole command in the text."""
        found = []
        for token in self._tokens:
            if token.type == "fence" and token.info != "console":
                found.append(Example(token.info, token.content))
            elif token.type == "fence":
                found += _session(token.content)
            elif token.type == "code_block" and not _is_formula(token.content):
                found += [Example("command", line) for line in _lines(token.content) if line]
            found += [Example("command", span) for span in _spans(token) if _is_whole_command(span)]
        return found

    @cached_property
    def tables(self):
        """Each is rows of cells as they are written, the header first."""
        found, in_table = [], False
        for token in self._tokens:
            if token.type in ("table_open", "table_close"):
                in_table = token.type == "table_open"
                found += [[]] * in_table
            elif token.type == "tr_open":
                found[-1].append([])
            elif token.type == "inline" and in_table:
                found[-1][-1].append(token.content)
        return found

    def rows(self, *header):
        """Of all the tables whose header begins with these cells."""
        chosen = [table for table in self.tables if table[0][: len(header)] == list(header)]
        assert chosen, f"{self} has no table headed {header}"
        return [row for table in chosen for row in table[1:]]

    def keys(self, *header):
        """The names in the first column of those tables."""
        return {name for row in self.rows(*header) for name in quoted(row[0])}


PAGES = {path.name: Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def flags(command):
    options = (each for each in command.params if each.param_type_name == "option")
    return {flag for each in options for flag in (*each.opts, *each.secondary_opts)}


def flags_in(text):
    return set(re.findall(r"(?<!\S)--?[a-z][\w-]*", text)) - {"--help"}


def _spans(token):
    return [child.content for child in token.children or () if child.type == "code_inline"]


def _lines(block):
    return block.replace("\\\n", " ").splitlines()


def _session(block):
    before, *entries = re.split(r"^\$ ", "\n".join(_lines(block)) + "\n", flags=re.MULTILINE)
    assert not before, f"A console block must begin with a prompt, not {before!r}"
    return [Example("command", *entry.split("\n", 1)) for entry in entries]


def _is_formula(block):
    return not block.startswith(_PROGRAMS) and (not block.isascii() or " -> " in block)


def _is_whole_command(span):
    """As against the name or the synopsis of one of ours, such as `utterkin check DATA`."""
    if not span.startswith("utterkin "):
        return span.startswith(_PROGRAMS)
    arguments = span.split()[2:]
    return bool(arguments) and not arguments[0].startswith("-") and not _PLACEHOLDER.search(span)
