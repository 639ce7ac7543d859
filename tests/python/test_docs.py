import re
import subprocess
import sys

from conftest import ROOT


def run_examples(page):
    """Each Python block that is followed by its output, in order and in one folder."""
    text = (ROOT / "docs" / page).read_text()
    examples = re.findall(r"```python\n([^`]*)```\n\n```output\n([^`]*)```", text)
    assert examples
    for number, (code, output) in enumerate(examples):
        with open(script := f"example_{number}.py", "w") as file:
            file.write(code)
        assert subprocess.check_output([sys.executable, script], text=True) == output


def test_the_python_page():
    run_examples("python.md")
