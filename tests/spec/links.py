"""Usage: links.py FOLDER

Checks that each relative link in the folder's Markdown pages names a file, and a heading in it.
"""

import re
import sys
from pathlib import Path


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


links = [
    (page, link)
    for page in Path(sys.argv[1]).rglob("*.md")
    for link in re.findall(r"\]\(([^):]+)\)", page.read_text())
]
assert links, "no link to check"
for page, link in links:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    assert target.exists() and (not anchor or anchor in anchors(target)), f"{page}: {link}"
