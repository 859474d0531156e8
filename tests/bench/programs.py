"""Real programs to record, with inputs that are the same on every machine."""

import itertools
import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

# The programs see no other variables, as their number moves the stack.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0",
               "OMP_NUM_THREADS": "1"}

COUNT_IN_AWK = "{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) if (n[w] > 99) print w }"
COUNT_IN_PERL = r"""$n{lc $1}++ while /(\w+)/g;
END { print "$_ $n{$_}\n" for sort { $n{$b} <=> $n{$a} or $a cmp $b } keys %n }"""
INDEX_IN_PYTHON = """\
places = {}
for number, line in enumerate(open("small.txt")):
    for word in line.split():
        places.setdefault(word, []).append(number)
for word in sorted(places, key=lambda word: (-len(places[word]), word)):
    print(word, sum(b - a for a, b in zip(places[word], places[word][1:])))
"""
QUERIES = """\
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)
INSERT INTO orders SELECT i, i * 7919 % 2003, 'item' || (i * i % 997), i * 31 % 500 / 4.0 FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT item, count(*), sum(price) FROM orders GROUP BY item ORDER BY 3 DESC LIMIT 5;
SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.price < b.price;
"""


@dataclass
class Program:
    name: str
    command: list[str]  # runs in the folder of the inputs


def prose(generator: random.Random, size: int) -> str:
    """Lines of made-up words, whose frequencies follow Zipf's law."""
    syllables = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "er", "an")]
    words = ["".join(generator.choices(syllables, k=generator.randint(1, 4))) for _ in range(20000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = []
    while size > 0:
        lines.append(" ".join(generator.choices(words, cum_weights=weights,
                                                k=generator.randint(3, 14))) + "\n")
        size -= len(lines[-1])
    return "".join(lines)


def c_source(generator: random.Random, functions: int) -> str:
    def term() -> str:
        return generator.choice(["a[i]", "b[i + 1]", "sum", "i", str(generator.randint(2, 99))])

    def expression() -> str:
        return "({} {} {}) {} {}".format(term(), generator.choice("+-*^"), term(),
                                         generator.choice("+&|"), term())

    return "".join(
        f"int f{number}(int *a, int *b, int n) {{\n  int sum = 0;\n"
        f"  for (int i = 0; i < n; i++) {{\n"
        f"    if (a[i] > ({expression()})) sum += {expression()};\n"
        f"    else b[i] = {expression()};\n  }}\n  return sum;\n}}\n"
        for number in range(functions))


def write_inputs(folder: Path) -> None:
    generator = random.Random(1)
    text = prose(generator, 4_000_000)
    inputs = {"small.txt": text[:300_000], "medium.txt": text[:1_000_000], "large.txt": text,
              "loops.c": c_source(generator, 8), "queries.sql": QUERIES,
              "index.py": INDEX_IN_PYTHON}
    for name, content in inputs.items():
        (folder / name).write_text(content)


def real_programs() -> list[Program]:
    """Those that are installed. Each runs on one thread."""
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    commands = {
        "gzip": ["gzip", "-nc", "medium.txt"],
        "bzip2": ["bzip2", "-c", "small.txt"],
        "xz": ["xz", "-T1", "-3", "-c", "small.txt"],
        "zstd": ["zstd", "--single-thread", "--no-asyncio", "-5", "-c", "medium.txt"],
        "sort": ["sort", "--parallel=1", "-S64M", "-k2", "large.txt"],
        "md5sum": ["md5sum", "large.txt", "large.txt", "large.txt"],
        "grep": ["grep", "-cE", "(ba|ke)[a-z]+ [a-z]*(er|an) [mnp]", "large.txt", "large.txt"],
        "awk": ["mawk", COUNT_IN_AWK, "medium.txt"],
        "perl": ["perl", "-ne", COUNT_IN_PERL, "small.txt"],
        "python": ["python3", "-S", "index.py"],
        "sqlite": ["sqlite3", "-init", "/dev/null", ":memory:", ".read queries.sql"],
        "cc1": [cc1, "-quiet", "-nostdinc", "-O2", "-frandom-seed=1", "loops.c", "-o", "-"],
    }
    return [Program(name, command) for name, command in commands.items()
            if shutil.which(command[0], path=ENVIRONMENT["PATH"])]
