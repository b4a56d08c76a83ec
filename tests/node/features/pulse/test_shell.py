import random
import time

import pytest

from sayso.features.pulse import git, shell
from sayso.features.pulse.shell.syntax import MOST_BYTES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    (folder / "src").mkdir(parents=True)
    for name in ("a.py", "b.py", ".hidden.py", "my notes.md", "src/c.py"):
        (folder / name).touch()
    monkeypatch.setenv("HOME", str(folder / "home"))
    return folder


def misread(table, read, folder):
    """The table's rows that come out otherwise. One test for a table keeps the quick loop short."""
    found = {
        command: " ".join(str(each).removeprefix(f"{folder}/") for each in read(command, folder))
        for command in table
    }
    return {command: paths for command, paths in found.items() if paths != table[command]}


FOLDERS = {
    "(cd src && rm x); rm y": "src/x y",
    "cd src && echo > x; cd ..; rm y": "src/x y",
    "cd src > x": "x",
    "cd src | cat; cd src & rm x": "x",
    "{ cd src; }; rm x; cd -; rm y": "src/x y",
    "pushd src; rm x; popd; rm y": "src/x y",
    "echo $(cd src; rm x) `rm y` <(rm z); rm w": "src/x y z w",
    "bash -c 'cd src'; rm x; eval cd src; rm y": "x src/y",
    "cd; rm x ~/y '~/z'": "home/x home/y home/~/z",
    'cd "$(mktemp -d)"; rm x ../y /z': "/z",
    'cd src; rm "$(pwd)/x" $PWD/y': "src/x src/y",
    "env -C src rm x; uv run --directory src rm y; rm z": "src/x src/y z",
}
STRUCTURE = {
    "if rm a; then rm b; elif x; then rm c; else rm d; fi": "a b c d",
    "while ! rm a; do rm b; done > c": "a b c",
    "for f in *.py x; do rm $f; done": "a.py b.py x",
    'for d in x y\ndo\n  (cd "$d"; rm a)\ndone': "x/a y/a",
    "case $x in rm) rm a;; b|rm) rm c;; esac": "a c",
    "f() { rm $1; }; g() { rm b; }; f a": "a",
    "a | b | c\nrm x > y": "y x",
    "ls\n\\rm a": "a",
    "r\\\nm \\\n a": "a",
    "rm a\r\nrm b\r\n": "a b",
    "rm a 2>/dev/null b # rm c": "a b",
    "time { rm a; }; time (rm b)": "a b",
    "[[ a > b ]] && (( c > d )) && echo $((e > f))": "",
    "for ((i = 9; i > 0; i--)); do rm a; done": "a",
    "echo rm a '> b' \"; rm c\" \\> d": "",
    "cat <<'E' > a\nrm b $(rm c)\nE\nrm d": "a d",
    "cat > a <<E\n$(rm b)\nrm c\nE": "a b",
    "cat <<E\nEach\nrm a\n  E\nrm b\nE\ncat <<-E\n\trm c\n\tE\nEND=d; rm $END": "d",
    "cat <<E | tee a && rm b\nrm c\nE": "a b",
    "cat <<'E' > a; rm b\nrm c\nE\nrm d": "a b d",
    "cat <<'E'; rm b\nrm c\nE\nrm d": "b d",
    "echo \"$(cat <<'E'\nit's \"x\nrm a\nE\n)\"; rm b": "b",
    "bash <<'E'\nrm a\nE\ncat <<E | sh\nrm b\nE\nsh <<< 'rm c'; echo rm d | sh": "a b c d",
    "python <<E\nrm a\nE\nbash script <<E\nrm b\nE": "",
    "bash -lc 'rm a'; sh -ec \"rm b\"; bash -o pipefail -c 'rm $1' - c; sh -nc 'rm d'": "a b c",
    "sudo -u me timeout -s KILL 5 nice -n 1 nohup stdbuf -o L env A=1 /bin/rm a": "a",
    "command rm a; command -v rm b; exec rm c": "a c",
    "ls | xargs -n 1 rm a; xargs -I {} rm {}.x b; find . -exec rm {} c \\;": "a b c",
    "rm a; echo 'never closed; rm b": "a",
    'rm a; echo "never closed; rm b': "a",
    "rm a; if ((": "a",
}
WORDS = {
    "rm 'a b' \"c\"\\d e\\ f $'g\\'h' é{😀,x}": "a b cd e f g'h é😀 éx",
    "A=src B=x; rm $A/$B/c \"${A}/d\" '$A'": "src/x/c src/d $A",
    "export F='a b'; rm $F; rm \"$F\"": "a b a b",
    "F=a true; (G=b); H=c; read H; rm $F $G $H ${F:-x} src/$(date) d": "d",
    "rm *.py */*.py '*.md' no*": "a.py b.py src/c.py *.md no*",
    "rm [^a].py 'my '*; rm -r */": "b.py my notes.md src",
    "rm {a,src/{b,c}}.x '{d,e}'": "a.x src/b.x src/c.x {d,e}",
}
WRITERS = {
    "x > a >> b 2> c &> d >| e >& f 2>&1 >&- < g > /dev/null": "a b c d e f",
    "x | tee -a a b": "a b",
    "sed -i s/x/y/ a; sed -Ei.bak -e p b; sed -i '' p c; sed --in-pl p d; sed -n p e": "a b c d",
    "perl -pi -e s/x/y/ a; perl -0pi.bak -e x b; perl -Mstrict -ne x c": "a b",
    "rm src; rm -- -a; rm --help b": "-a",
    "rm -rf src": "src",
    "mv a b; mv c src": "a b c src/c",
    "cp a b; cp c d new; cp -t src e; cp -n f g; cp -rT h src": "b new/c new/d src/e src",
    "ln -s a b; ln -sf a c; install -m 644 a d": "c d",
    "truncate -s 0 a; dd if=b of=c; sort -o d e; curl -sSo f x; patch g h": "a c d f g",
    "cat a; grep -i x b; touch c; mkdir d": "",
}
NAMED = {
    "cat a.py missing.py src a.py": "a.py",
    "cd src && sed -n 1,20p c.py": "src/c.py",
    "rg foo *.py 'my notes.md'": "a.py b.py my notes.md",
    "wc < a.py; ./b.py": "a.py b.py",
    "pytest src/c.py::test --config=a.py": "src/c.py a.py",
    "cat <<E\na.py\nE\n# b.py\ncat $F /dev/null": "",
}


@pytest.mark.parametrize("table", [FOLDERS, STRUCTURE, WORDS, WRITERS])
def test_what_a_command_writes(folder, table):
    assert misread(table, shell.written_paths, folder) == {}


def test_what_a_command_names(folder):
    assert misread(NAMED, shell.named_paths, folder) == {}


def test_lists_and_globs_are_bounded(folder, monkeypatch):
    for number in range(30):
        (folder / f"{number}.txt").touch()
    assert len(shell.named_paths("cat *.txt", folder)) == shell.MOST_NAMED
    assert len(shell.written_paths("rm " + "{a,b}" * 9, folder)) == shell.MOST_WRITTEN
    monkeypatch.setattr("sayso.features.pulse.shell.words.MOST_ENTRIES", 10)
    assert shell.written_paths("rm *.txt a", folder) == [folder / "a"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unit", "times"),
    [
        *((each, 100_000) for each in ("(", ")", "$(", '"$(', "${", "a|", "a;", "a=(", "<", "`")),
        *(
            (each, 20_000)
            for each in ("cat <<a|", "cat <<a\n$(", "eval ", "env ", "cd a;", "{a,b}")
        ),
        *((each, 20_000) for each in ("[", "*/../", "\\", "\0\ud800{😀", "git reset --hard;")),
        ("a=x$a$a$a;a=xx;" + "a=$a$a;" * 99 + "rm $a", 1),
        ("f() { f; f; f; }; f;", 1),
        ("for a in {a,b}{a,b}{a,b}; do " * 15 + "x; " + "done; " * 15, 1),
    ],
    ids=lambda each: ascii(each)[:20],
)
def test_the_start_of_a_huge_or_deep_command_is_read_quickly(folder, unit, times):
    command, started = "rm first; git stash\n" + unit * times, time.process_time()
    assert shell.written_paths(command, folder)[0] == folder / "first"
    assert next(git.read_actions(command, folder)).verb == "stash"
    assert time.process_time() - started < 3  # Without the limits, some of these never end.


def test_a_statement_that_the_limit_cuts_is_dropped(folder):
    command = "rm a; rm b" + " " * MOST_BYTES + "--help"
    assert shell.written_paths(command, folder) == [folder / "a"]


@pytest.mark.slow
def test_shuffled_commands_give_only_usable_paths(folder):
    pieces = " ".join([*FOLDERS, *STRUCTURE, *WORDS, *WRITERS, *NAMED]).split(" ")
    pieces += ["x" * 300, "\0", "\ud800", ";", "\n", "''"] * 10
    chance = random.Random(1)
    for _ in range(500):
        command = " ".join(chance.choices(pieces, k=chance.randint(1, 12)))
        for path in shell.written_paths(command, folder) + shell.named_paths(command, folder):
            assert path.is_absolute() and b"\0" not in bytes(path), command
