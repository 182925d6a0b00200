"""Lists what the facade's rustdoc promised at a revision, and no longer does.

Usage: check.py REVISION. It fails unless CHANGELOG.md names each such item.

It reads the pages that rustdoc writes for the crate `instep`, since only they follow its
re-exports: cargo-semver-checks sees nothing that the facade takes from another crate.
"""

import html
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What each page promises, as signatures and other facts, by the item's path.
Api = dict[str, set[str]]


def text(markup: str) -> str:
    plain = html.unescape(re.sub(r"<[^>]*>", " ", markup)).replace("ⓘ", "")
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(plain.split()))


def signature(markup: str) -> str:
    """Without what a caller cannot depend on: parameters' names, constants' values, layout."""
    plain = re.sub(r",(?=\)|$)", "", text(markup))
    if plain.startswith("pub const ") and "fn " not in plain:
        return plain.split("=")[0]
    return re.sub(r"(?<=[(,])(mut )?\w+:(?!:)", "", plain) if "fn " in plain else plain


def promises(page: str) -> set[str]:
    # These impls follow from the others, or are the engine's own business.
    for section in ("blanket-implementations", "implementors", 'deref-methods[^"]*'):
        pattern = rf'<h2 id="{section}".*?(?=<h2 id="[\w-]*implement|\Z)'
        page = re.sub(pattern, "", page, flags=re.S)
    members = re.findall(r'class="code-header">(.*?)</h[34]>', page, re.S)
    fields = re.findall(r'class="structfield[^"]*">.*?<code>(.*?)</code>', page, re.S)
    # A conversion from a type that has no link is from a private type.
    private = r"(From</a>&lt;|>from</a>\(\w+: )[A-Z]\w+(&gt;|\))"
    found = {signature(one) for one in members + fields if not re.search(private, one)}
    # A type that becomes `Send`, say, breaks nothing, and `Freeze` is not stable.
    found = {one for one in found if not re.match(r"impl.*?(!\w+|Freeze) for ", one)}

    declared = re.search(r'item-decl"><code>(.*?)</code></pre>', page, re.S)
    declaration = re.sub(r"<summary.*?</summary>", "", declared[1] if declared else "")
    plain = signature(re.sub(r"(?s)// Provided.*", "", declaration))
    if "non_exhaustive]pub" in plain or "private fields" in plain:
        return found | {re.split(r"[{(]", plain.replace("#[non_exhaustive]", ""))[0]}
    # Here an added field, variant or required method is a break too.
    return found | {plain.rstrip("}")}


def api(source: Path) -> Api:
    target = ROOT / "target/api"
    shutil.rmtree(target / "doc", ignore_errors=True)
    # Cargo would take one revision's crates for the other's, as they have the same names.
    clean = ["cargo", "clean", "--quiet", "--workspace", "--target-dir", str(target)]
    subprocess.run(clean, cwd=source, check=True)
    command = ["cargo", "doc", "--quiet", "--package", "instep", "--all-features"]
    subprocess.run(
        [*command, "--no-deps", "--target-dir", target], cwd=source, check=True
    )
    pages = target / "doc/instep"
    found: Api = {}
    for page in pages.rglob("*.*.html"):
        markup = page.read_text()
        if 'http-equiv="refresh"' not in markup:
            path = [*page.parent.relative_to(pages).parts, page.name.split(".")[1]]
            found.setdefault("::".join(path), set()).update(promises(markup))
    return found


def main(revision: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        tree = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        subprocess.run(["tar", "-x", "-m", "-C", folder], input=tree, check=True)
        old = api(Path(folder))
    new, changelog = api(ROOT), (ROOT / "CHANGELOG.md").read_text()
    unnamed = 0
    for path, promised in sorted(old.items()):
        item = path.split("::")[-1]
        for lost in (
            sorted(promised - new.get(path, set())) if path in new else ["gone"]
        ):
            method = re.search(r"fn (\w+)", lost) if "trait " not in lost else None
            name = f"{item}::{method[1]}" if method and method[1] != item else item
            is_named = re.search(rf"`(\w+::)*{name}`", changelog) is not None
            unnamed += not is_named
            print(f"{'named' if is_named else 'NOT IN CHANGELOG.md'}: {path}: {lost}")
    count = sum(map(len, old.values()))
    print(f"{len(old)} items and {count} signatures checked, {unnamed} unnamed breaks")
    return 1 if unnamed or not old else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
