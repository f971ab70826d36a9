"""MetaTool's tools and labelled queries (HowieHwong/MetaTool, MIT), and plain BM25 over them."""

import csv
import json
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path

Search = Callable[[str], list[str]]
Labelled = list[tuple[str, str]]

# Without a stop list BM25 does far worse on these queries, and would be too easy to beat.
STOP_WORDS = re.compile(
    "a|an|and|are|as|at|be|but|by|can|for|how|i|if|in|into|is|it|me|my|no|not|of|on|or|such|that|the|their|then|there"
    "|these|they|this|to|was|what|will|with|you|your"
)


def served_name(name: str) -> str:
    return re.sub(r"\W", "_", name)


def tools(folder: Path) -> dict[str, str]:
    described = json.loads((folder / "metatool-tools.json").read_text(encoding="utf-8"))
    return {served_name(name): description for name, description in described.items()}


def halves(folder: Path) -> dict[str, Labelled]:
    with (folder / "metatool-queries.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["query"], served_name(row["tool"])) for row in csv.DictReader(file)]
    return {"tuning": rows[: len(rows) // 2], "held-out": rows[len(rows) // 2 :]}


def capability(described: dict[str, str]) -> str:
    """A file whose tools have these names and descriptions, and nothing else to search."""
    result = [{"name": "done", "type": "string", "value": "yes"}]
    listed = [{"name": name, "description": text, "outputParameters": result} for name, text in described.items()]
    adapter = {"type": "mcp", "port": 9090, "namespace": "plugins", "tools": listed}
    return json.dumps({"naftiko": "1.0.0-alpha2", "capability": {"exposes": [adapter]}}, ensure_ascii=False)


def words(text: str) -> list[str]:
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return [word for word in re.findall(r"[^\W_]+", spaced) if not STOP_WORDS.fullmatch(word)]


def bm25(described: dict[str, str]) -> Search:
    """The first five by SQLite's BM25, with its Porter stemmer."""
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table tools using fts5(name unindexed, text, tokenize = porter)")
    rows = [(name, " ".join(words(f"{name} {text}"))) for name, text in described.items()]
    database.executemany("insert into tools values (?, ?)", rows)

    def search(query: str) -> list[str]:
        any_word = " OR ".join(f'"{word}"' for word in words(query)) or '""'
        found = database.execute("select name from tools where tools match ? order by rank limit 5", [any_word])
        return [name for (name,) in found]

    return search


def recall(search: Search, labelled: Labelled) -> float:
    """The percentage of queries whose tool is found."""
    return 100 * sum(tool in search(query) for query, tool in labelled) / len(labelled)
