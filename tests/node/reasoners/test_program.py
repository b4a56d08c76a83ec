import shlex
import signal
import subprocess
import sys
from datetime import timedelta

import psutil
import pytest

from sayso import SaysoError
from sayso.reasoners import Program, ReasonerError
from tests.support import PATIENCE, until

pytestmark = pytest.mark.slow

BRIEF = timedelta(seconds=0.3)
ACCEPT = """echo '{"verdict": "accept"}'"""


def shell(source, **options):
    return Program(["sh", "-c", source], **options)


def failure(program, question):
    with pytest.raises(ReasonerError) as caught:
        program(question)
    return caught.value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_reads_the_question_and_prints_the_answer(script, question):
    command = script("""
        value = json.load(sys.stdin)["proposal"]["value"]
        print("thinking", file=sys.stderr)
        print(json.dumps({"verdict": "reject", "reason": value + os.environ["SAYSO_ROLE"]}))
    """)
    assert Program(shlex.join(command))(question) == {"verdict": "reject", "reason": "größeagent"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_as_windows_tools_write_it(tmp_path, question, encoding):
    saved = tmp_path / "answer"
    saved.write_text('\r\n{\r\n "verdict": "Accept ",\r\n "reason": null\r\n}\r\n', encoding)
    assert Program(["cat", saved])(question)["verdict"] == "accept"


def test_no_shell_reads_the_command(tmp_path):
    assert Program(f"""echo '"a"' ; touch {tmp_path}/made""").name == "echo"
    with pytest.raises(ReasonerError):
        Program(f"""echo '"a"' ; touch {tmp_path}/made""").ask({})
    assert not (tmp_path / "made").exists()


def test_the_name_has_the_script_and_no_other_argument(tmp_path):
    (tmp_path / "judge.sh").touch()
    assert Program(["/bin/sh", tmp_path / "judge.sh", "hunter2"]).name == "sh judge.sh"
    assert Program("judge --password=hunter2").name == "judge"


@pytest.mark.parametrize(
    "printed",
    [
        "",
        "yes",
        "\udcff\udcfe\udcfd",
        "[" * 50_000,
        '"accept"',
        '[{"verdict": "accept"}]',
        '{"verdict": true}',
        '{"verdict": "maybe"}',
        '{"verdict": "accept", "reason": [1]}',
        '{"verdict": "reject"} {"verdict": "accept"}',
        '{"verdict": "reject", "reason": "it says ", "verdict": "accept"}',
        '{"verdict": "accept", "proposal": "cdcd"}',
    ],
    ids=lambda printed: ascii(printed[:40]),
)
def test_nonsense_is_no_answer(question, printed):
    assert failure(Program(["printf", "%s", printed]), question).code == "reasoner-nonsense"


def test_a_crash_spoils_even_a_good_answer(question):
    error = failure(shell(f"{ACCEPT}; echo first >&2; echo out of memory >&2; exit 3"), question)
    assert (error.code, error.text) == (
        "reasoner-crashed",
        "it exited with status 3: out of memory",
    )
    assert failure(shell("kill -9 $$"), question).text == "it died of signal 9"


def test_a_program_that_is_not_there_fails_for_good(tmp_path, question):
    error = failure(Program([tmp_path / "absent"]), question)
    assert error.lasting and "no such file" in error.text


@pytest.mark.parametrize("command", ["", "  ", "judge 'unclosed"])
def test_a_command_that_cannot_be_read(command):
    with pytest.raises(SaysoError, match="the program's command"):
        Program(command)


@pytest.mark.parametrize(
    "source",
    ["sleep 60", "exec >&- 2>&-; sleep 60", "while printf ' '; do sleep 0.05; done", "yes >&2"],
    ids=["silent", "pipes closed", "dripping", "complaining"],
)
def test_one_that_never_ends_runs_out_of_time(question, source):
    question["padding"] = "more than a pipe holds" * 10_000
    assert failure(shell(source, timeout=BRIEF), question).code == "reasoner-timeout"


def test_endless_output_is_cut_off(question):
    assert "more than 1 MiB" in failure(Program(["yes"]), question).text


def test_a_hang_ends_the_whole_process_group(tmp_path, question):
    pids = tmp_path / "pids"
    source = f"trap '' TERM; sleep 600 & echo $$ $! > {pids}; wait"

    def hung_once_started():
        assert failure(shell(source, timeout=BRIEF), question).code == "reasoner-timeout"
        return pids.exists() and pids.read_text().split()

    parent, child = map(int, until(hung_once_started))
    until(lambda: has_ended(parent) and has_ended(child), "both processes to end")


def test_what_it_leaves_running_neither_delays_nor_outlives_the_answer(tmp_path, question):
    program = shell(f"sleep 600 & echo $! > {tmp_path}/pid; {ACCEPT}", timeout=timedelta(hours=1))
    assert program(question)["verdict"] == "accept"
    until(lambda: has_ended(int((tmp_path / "pid").read_text())), "the child to end")


@pytest.mark.parametrize("padding", [0, 190, 2**16 - 10])
def test_no_part_of_a_key_that_it_prints_is_repeated(monkeypatch, question, padding):
    monkeypatch.setenv("JUDGE_TOKEN", "zqzqzqzqzqzqzqzqzqzq")
    for layout in (f'"%{padding}s$JUDGE_TOKEN"', f'"$JUDGE_TOKEN%{padding}s"'):
        source = f"printf {layout} | tr ' ' x >&2; exit 1"
        assert "zq" not in failure(shell(source), question).text


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_it_ends_with_the_process_that_asked(tmp_path, stop):
    pid = tmp_path / "pid"
    code = "import sys; from sayso.reasoners import Program; Program(sys.argv[1:]).ask({})"
    program = ["sh", "-c", f'sleep {2 * PATIENCE} & echo $! > "$0"; wait', pid]
    with subprocess.Popen([sys.executable, "-c", code, *program]) as asker:
        sleeper = int(until(lambda: pid.exists() and pid.read_text()))
        asker.send_signal(stop)
    assert asker.returncode == -stop
    until(lambda: has_ended(sleeper))


STOPPED_AS_IT_STARTS = """
import signal, subprocess, sys
from sayso.reasoners import Program

start = subprocess.Popen.__init__

def start_and_stop(process, *arguments, **options):
    try:
        start(process, *arguments, **options)
        print(process.pid, flush=True)
    finally:
        signal.raise_signal(signal.SIGTERM)

subprocess.Popen.__init__ = start_and_stop
Program(sys.argv[1:]).ask({})
"""


@pytest.mark.parametrize(("program", "count"), [("sleep", 1), ("no-such-program", 0)])
def test_a_signal_that_comes_as_it_starts_ends_both(program, count):
    asker = [sys.executable, "-c", STOPPED_AS_IT_STARTS, program, str(2 * PATIENCE)]
    done = subprocess.run(asker, capture_output=True, text=True)
    started = [int(each) for each in done.stdout.split()]
    assert (done.returncode, len(started)) == (-signal.SIGTERM, count)
    until(lambda: all(map(has_ended, started)))
