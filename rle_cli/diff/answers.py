"""The inputs that two audits share. An audit explains few of them, but keeps the model's answer to each."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from rle_cli.results.findings import Audit


def match_inputs(old: Audit, new: Audit) -> dict[str, str]:
    """The new name of each old input that has one: by id, then by name and content, by content, and by name."""
    keys: list[Callable[[Audit, str], Hashable]] = [
        lambda audit, name: audit.ids.get(name),
        lambda audit, name: (name, audit.checksums.get(name)),
        lambda audit, name: audit.checksums.get(name),
        lambda audit, name: name,
    ]
    matched: dict[str, str] = {}
    for key in keys:
        taken = set(matched.values())
        free = defaultdict(list)
        for name in reversed(new.answers):
            if name not in taken and key(new, name) is not None:
                free[key(new, name)].append(name)
        for name in old.answers:
            candidates = free.get(key(old, name))
            if (
                name not in matched
                and candidates
                and not _are_other_rows(old.ids.get(name), new.ids.get(candidates[-1]))
            ):
                matched[name] = candidates.pop()
    return matched


def _are_other_rows(old_id: str | None, new_id: str | None) -> bool:
    return None not in (old_id, new_id) and old_id != new_id
