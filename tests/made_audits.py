"""Audits with made-up findings, for the tests of what reads them."""

from rle_cli.results.findings import Audit, Finding, audit_files

NAMES = [f"{number}.png" for number in range(10)]


def finding(name, effect, flip_rate, **more):
    """A mark that speaks for cats, in the first six pictures."""
    keys = {"kind": "mark", "class": "cat", "inputs": NAMES[:6], "stderr": 0.2, "confirmed": effect > 1}
    empty = {"members": [], "proposed_by": [], "removed": None, "inserted": None, "mistakes": [], "mended": []}
    return Finding.model_validate(keys | empty | {"name": name, "effect": effect, "flip_rate": flip_rate} | more)


def write_audit(root, findings, cats, others=(), **more):
    """The model takes the first so many pictures for cats, and the rest and the `others` for dogs."""
    answers = {name: "cat" if name in NAMES[:cats] else "dog" for name in [*NAMES, *others]}
    keys = {"run_calls": 1, "audit_calls": 1, "confusion": None, "notes": [], "ids": {}, "results": {}}
    audit = Audit(model="m", method="rle", scale="log-odds", answers=answers, findings=findings, **keys, **more)
    (root / "audit").mkdir(exist_ok=True)
    for name, content in audit_files(audit).items():
        (root / "audit" / name).write_bytes(content)
