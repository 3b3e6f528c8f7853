"""Runs every example in the README and the manual. Each page has a stage of its own, on which its
blocks run in order, and must succeed without a warning from the daemon."""

import itertools
import re
import textwrap

import pytest
from harness import ROOT
from stage import Stage

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$|(?<=\n\n)((?: {4}[^\n]*\n+)+)", re.S | re.M)

# Output and synopses, and other programs' settings. tests/system gives Prometheus a file like ours.
NOT_RUN = "text", "json", "toml", "yaml"
SYSTEMD_UNIT = re.compile(r"^\[(Unit|Service|Socket|Install)\]", re.M)  # see tests/system

# tests/system builds, installs, links and manages the service, and test_python.py runs pip.
ELSEWHERE = re.compile(r"(sudo|make|systemctl|journalctl|pip|cc -static)\b")
STARTS_DAEMON = re.compile(r"(build/)?learnd(?!.*--(new-token|check|help|version))( |$)")


def blocks(text):
    """Each one's line, language and text. An indented block is shell."""
    for found in BLOCK.finditer(text):
        language, code = ("sh", found[4]) if found[4] else found.group(2, 3)
        yield text.count("\n", 0, found.start()) + 1, language, textwrap.dedent(code)


def commands(script):
    """Where some lines have a prompt, the others are output."""
    lines = script.replace("\\\n", " ").splitlines()
    prompted = [line[2:] for line in lines if line.startswith("$ ")]
    return [line for line in prompted or lines if not ELSEWHERE.match(line)]


def run_commands(stage, script):
    for serves, lines in itertools.groupby(
        commands(script), lambda c: bool(STARTS_DAEMON.match(c))
    ):
        if serves:
            for line in lines:
                stage.run_server(line)
        else:
            stage.run_shell("\n".join(lines))


def run_block(stage, language, code):
    if language in NOT_RUN or (language == "ini" and SYSTEMD_UNIT.search(code)):
        return
    runners = {"python": stage.run_python, "c": stage.run_c, "ini": stage.run_ini}
    runners["sh"] = lambda script: run_commands(stage, script)
    assert language in runners, f"a fence names one of {[*runners, *NOT_RUN]}"
    runners[language](code)


def run_page(text, folder):
    with Stage(folder) as stage:
        for line, language, code in blocks(text):
            try:
                run_block(stage, language, code)
            except AssertionError as error:
                raise AssertionError(f"the block at line {line}:\n{code}") from error
        assert stage.complaints() == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, tmp_path):
    run_page(page.read_text(), tmp_path)


FAULTY = {
    "unlabelled": ("```\ntrue\n```", "a fence names one of"),
    "output": ("    Learnt 3 rows.", "command not found"),
    "early in a pipe": ("    learnctl status absent | cat\n    true", "no model"),
    "endless": ("    $ learnctl watch pump --colour\n    output", "not an option"),
    "flag": ("    learnd --htp 127.0.0.1:7734", "htp"),
    "exposed": ("    learnd --listen 0.0.0.0:7733", "token"),
    "curl": ("    curl -d '{}' http://127.0.0.1:7734/v1/lurn", "lurn"),
    "strange port": ("    echo 127.0.0.1:5432", "nothing stands in"),
    "strange host": ("    echo https://learnd.example.org/", "nothing stands in"),
    "setting": ("```ini\nmax_memroy = 2G\n```", "max_memroy"),
    "python": ("```python\nopen('absent')\n```", "traceback"),
    "c": ("```c\nint main(void) { return 0; }\n```", "default address"),
    "warning": ("    curl -d 'pump' http://127.0.0.1:7734/write || true", "warning"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_faulty_example_fails(fault, tmp_path):
    block, cause = FAULTY[fault]
    with pytest.raises(AssertionError) as raised:
        run_page(f"# Page\n\n{block}\n", tmp_path)
    assert cause in str(raised.value.__cause__ or raised.value)
