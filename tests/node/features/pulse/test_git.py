import os
import shutil
import subprocess

import pytest

from sayso.core.repositories import Checkout
from sayso.features.pulse import git as reading

READINGS = {
    "(cd docs && ls); timeout 60 git restore a": "restore discard . a",
    "A=1 /usr/bin/git -c a=b -C src -C x add -u .": "add include src/x .",
    "git commit -m 'src; git stash'": "commit include .",
    'git commit -m "$(cat <<\'E\'\nit\'s "src"\ngit stash\nE\n)"': "commit include .",
    "git checkout main": "checkout switch .",
    "git switch -c x": "switch switch .",
    "git pull --rebase": "pull switch .",
    "git reset --keep": "reset switch .",
    "git -c alias.x='reset --hard' x": "reset discard .",
    "git -c alias.x=x x": "",
    "git --work-tree=other stash": "stash discard other",
    "git reset --hard $REV": "reset discard .",
    "git restore $FILE": "restore switch .",
    "git checkout -f $WHAT": "checkout switch .",
    "git checkout -- $(git diff --name-only)": "checkout switch .",
    "ls | xargs git rm -f": "rm switch .",
    "git restore -p": "restore switch .",
    "git clean -fe $KEEP": "clean switch .",
    "cat x | git apply -R": "apply switch .",
    "cd $ELSEWHERE && git reset --hard; git -C $X stash; git $VERB --hard": "",
    "echo git reset --hard; grep 'git stash' x # git stash": "",
    "git --help stash; git stash -h; git stash list; git; git stash 'never closed": "",
}


def test_what_is_read_from_the_words_alone(tmp_path):
    def read(command):
        return "; ".join(
            " ".join([each.verb, each.effect, str(each.folder.relative_to(tmp_path)), *each.paths])
            for each in reading.read_actions(command, tmp_path)
        )

    assert {command: read(command) for command in READINGS} == READINGS


# Every file with uncommitted work gets a text of its own that starts with "work".
SCRATCH = """
git config --global user.name t; git config --global user.email t@example.org
git config --global protocol.file.allow always; git config --global init.defaultBranch main
git config --global alias.wipe 'reset --hard'; git config --global alias.nuke '!git clean -f'
work() { for f; do mkdir -p "$(dirname "$f")"; echo "work on $PWD/$f" > "$f"; done; }
git init -q --template= lib; cd lib; echo 1 > a; git add .; git commit -qm 1; cd ..
git init -q --template= r; cd r; mkdir src docs
for f in staged changed both clean src/a.py src/b.py docs/x; do echo "$f" > $f; done
echo '*.log' > .gitignore; git submodule -q add ../lib lib; git add .; git commit -qm 1
git switch -qc docs; echo 2 > new; echo 2 > clean; git add .; git commit -qm 2; git switch -q main
git update-ref refs/remotes/origin/far docs; git remote add origin ../r
echo 3 > clean; git commit -qam 3
git worktree add -q ../wt -b w
work staged added; echo half > both; git add .
work changed both src/a.py new 'src/new é' fresh/f out.log lib/a lib/new ../wt/changed ../wt/x.log
git diff changed > ../patch
"""
CLEAN = "git reset -q --hard; rm new; "
MORE = "; echo work 1 > staged; echo work 2 > new; git add staged new; echo work 3 > changed"
DISCARDING = [
    "git stash",
    "bash -lc 'git stash -u'",
    "git stash --all",
    "git stash -k",
    "git stash push -m why -- src",
    "git stash save src",
    "git stash -- src",
    "git reset --hard",
    "cd src; git reset --har docs",
    "git branch later && git reset --hard later",
    "git wipe",
    "cd src; git nuke",
    "git restore .",
    "(cd docs && ls); git restore changed staged",
    "git restore -SW .",
    "git restore --sou docs new src",
    "cd docs; git restore ':/*.py' :/both ':(top,exclude)both'",
    "git --icase-pathspecs restore CHANGED",
    'cd src; cd "$(git rev-parse --show-toplevel)"; git restore c*',
    "git restore --recurse-submodules lib",
    "git checkout .",
    "git checkout HEAD -- .",
    "git checkout docs -- staged new",
    "git checkout -f",
    "git checkout -f far",
    "git checkout -fb other",
    "git switch -f docs",
    "git checkout-index -fa",
    "git read-tree -u --reset HEAD",
    "git clean -f",
    "git clean -fd",
    "git clean -fdx -e new",
    "git clean -fX",
    "git clean --force fresh",
    "cd src; git -c clean.requireForce=false clean",
    "git rm -f changed staged",
    "git rm -rf src",
    "git rm -f lib",
    "git mv -f staged changed",
    "git apply -R ../patch",
    "git diff src | git apply --reverse",
    "cd ..; git --git-dir=r/.git --work-tree r restore src",
    "cd ..; GIT_DIR=r/.git GIT_WORK_TREE=r git stash",
    "git worktree remove --force ../wt",
    "git worktree remove -f wt",
    "git submodule update --force",
    "git submodule deinit -f lib",
    "git submodule foreach git reset --hard",
    "git submodule foreach --recursive 'git clean -f; git stash'",
    "git reset --hard --recurse-submodules",
    "git -c submodule.recurse checkout -f main",
]
# Each has a command that prepares the repository first.
DISCARDING_AFTER = [
    ("rm new", "git switch --discard-changes docs"),
    ("git add both", "git reset --merge"),
    ("git add both", "git stash --staged"),
    ("git -C ../wt restore .", "git worktree remove ../wt"),
    (f"{CLEAN}git merge docs{MORE}", "git merge --abort"),
    (f"{CLEAN}git cherry-pick docs{MORE}", "git cherry-pick --abort"),
    (f"{CLEAN}git rebase docs{MORE}", "git rebase --abort"),
    # The rebase stops at a conflict, so the work stays set aside.
    ("rm new", "git rebase --autostash docs"),
    ("rm new; git config rebase.autoStash true", "git pull --rebase . docs"),
]
HARMLESS = [
    "git stash list; git stash show; git stash src; git stash push nothing changed",
    "git reset --hard nothing; git reset --hard -- changed; git reset --merge; git reset --keep",
    "git reset --hard --soft; git reset; git restore --staged .",
    "git restore clean staged; git restore changed nothing; git restore; git restore lib",
    "git checkout docs; git switch docs; git checkout -f nothing; git checkout -b changed",
    "git checkout docs changed",
    "git clean; git clean -fdn; git clean -f --dry; git clean -f docs",
    "git rm changed; git rm -f src; git rm -fn changed; git rm -f clean; git rm -f --cached both",
    "git mv staged changed; git mv changed moved",
    "git checkout-index -a; git checkout-index -fa --prefix=../copy/; git read-tree --reset HEAD",
    "git merge --abort; git rebase --abort; git cherry-pick --abort; git rebase docs",
    "git apply -R --check ../patch; git apply ../patch; git apply -R --cached ../patch",
    "git worktree remove ../wt; git worktree remove -f .; git worktree remove -f ../lib",
    "git submodule update; git submodule deinit lib; git submodule foreach git status",
    "git commit -qam 'git reset --hard'; cat <<'E'\n$(git stash -u)\nE",
]


def run(script, folder):
    subprocess.run(["bash", "-c", script], cwd=folder, input=b"", capture_output=True)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Git records absolute paths, so each test gets its copy in the place of the original."""
    top = tmp_path_factory.mktemp("git").resolve()
    (top / "live").mkdir()
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": str(top / "settings")}
    subprocess.run(["bash", "-ec", SCRATCH], cwd=top / "live", env=environment, check=True)
    return (top / "live").rename(top / "original")


@pytest.fixture
def scratch(original, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(original.with_name("settings")))
    live = shutil.copytree(original, original.with_name("live"))
    run("git status; git -C lib status", live / "r")  # The copy's files look changed until then.
    yield live / "r"
    shutil.rmtree(live)


def predicted(command, folder, effect):
    return {
        Checkout.enclosing(action.folder).root / file
        for action in reading.read_actions(command, folder, 60)
        if action.effect == effect
        for file in reading.affected_files(action, 60)
    }


def work_in(top):
    files = (each for each in top.rglob("*") if ".git" not in each.parts and each.is_file())
    texts = {each: each.read_bytes() for each in files}
    return {each: text for each, text in texts.items() if text.startswith((b"work", b"<<<<"))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "command"), [("", each) for each in DISCARDING + HARMLESS] + DISCARDING_AFTER
)
def test_what_is_said_to_be_discarded_is_what_git_discards(scratch, before, command):
    run(before, scratch)
    work, expected = work_in(scratch.parent), predicted(command, scratch, "discard")
    run(command, scratch)
    left = work_in(scratch.parent).values()
    assert expected == {file for file, text in work.items() if text not in left}
    assert bool(expected) == (command not in HARMLESS)


@pytest.mark.slow
def test_what_a_command_takes_in(scratch):
    staged = {"staged", "added", "both"}
    table = {
        "git commit -m -a": staged,
        "git commit -qam x": {*staged, "changed", "src/a.py"},
        "git commit --message=x src/a.py": {"src/a.py"},
        "cd src\ngit add .": {"src/a.py", "src/new é"},
        "git -C src add -u .": {"src/a.py"},
        "git add -f out.log; git add -n .": {"out.log"},
        "git mv changed moved": {"changed"},
    }
    for command, names in table.items():
        assert predicted(command, scratch, "include") == {scratch / each for each in names}, command


@pytest.mark.slow
def test_reading_runs_nothing_that_the_command_names(scratch):
    before = {each: each.read_bytes() for each in scratch.rglob("*") if each.is_file()}
    command = (
        "git -c core.fsmonitor='touch ran' -c alias.x='!touch ran; git stash' x $(touch ran);"
        "git restore --source=--output=ran .; git reset --hard; git apply -R ../patch"
    )
    assert predicted(command, scratch, "discard")
    assert {each: each.read_bytes() for each in scratch.rglob("*") if each.is_file()} == before


@pytest.mark.slow
def test_git_that_is_too_slow_says_nothing(scratch):
    (action,) = reading.read_actions("git stash", scratch)
    assert reading.affected_files(action, 0) is None
