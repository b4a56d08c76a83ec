import pytest

from sayso.features.pulse import git as reading
from tests.node.features.pulse.standins import git, repository

pytestmark = pytest.mark.slow

STAGED, CHANGED, NEW = "README.md", "src/a.py", "src/new file.py"
TRACKED = {STAGED, CHANGED}


@pytest.fixture(scope="module")
def dirty(tmp_path_factory):
    folder = repository(tmp_path_factory.mktemp("dirty"))
    for name in (STAGED, CHANGED, NEW):
        (folder / name).write_text("edited")
    git(folder, "add", STAGED)
    return folder


@pytest.mark.parametrize(
    ("command", "touched"),
    [
        ("git commit -m 'src; git stash'", {STAGED}),
        ("git commit -qam x", TRACKED),
        ("git commit -m -a", {STAGED}),
        ("git commit --message=x src/a.py", {CHANGED}),
        ('git commit -m "$(cat <<\'E\'\nit\'s "src"\ngit stash\nE\n)"', {STAGED}),
        ("git add -A&&git commit -m x 2>&1 | tail", {*TRACKED, NEW}),
        ("cd src\ngit add .", {CHANGED, NEW}),
        ("A=1 /usr/bin/git -c a=b -C src add -u .", {CHANGED}),
        ("bash -lc 'git stash -u'", {*TRACKED, NEW}),
        ("git stash push -m why -- src", {CHANGED}),
        ("git stash", TRACKED),
        ("git stash -- src", {CHANGED}),
        ("git checkout -- src", {CHANGED}),
        ("git checkout .", TRACKED),
        ("git restore src/b.py", set()),
        ("git reset --hard HEAD", TRACKED),
        ("git clean -fd", {NEW}),
        ("git clean -n; git stash list; git status; git log --all; git reset", set()),
        ("echo git commit -a; grep 'git stash' x", set()),
        ("# don't forget\ngit commit -a", TRACKED),
        ("git commit -a -m 'never closed", TRACKED),
    ],
)
def test_what_a_command_touches(dirty, command, touched):
    acts = list(reading.read_actions(command, dirty))
    assert {file for act in acts for file in reading.affected_files(act, 60)} == touched


@pytest.mark.parametrize("command", ["git checkout main", "git switch -c x", "git pull --rebase"])
def test_what_moves_the_whole_tree(dirty, command):
    assert [each.effect for each in reading.read_actions(command, dirty)] == ["switch"]
