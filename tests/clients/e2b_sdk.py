"""Drives `sandbox serve` with E2B's official Python SDK. Arguments name the unittest classes to run.

The SDK is pointed at the service by E2B_API_URL, E2B_SANDBOX_URL and E2B_API_KEY.
"""

import base64
import json
import os
import threading
import time
import unittest
import urllib.error
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor

from e2b import (
    AuthenticationException,
    CommandExitException,
    FilesystemEventType,
    FileType,
    InvalidArgumentException,
    NotEnoughSpaceException,
    NotFoundException,
    PtySize,
    SandboxException,
    SandboxQuery,
    SandboxState,
    TimeoutException,
)
from e2b_code_interpreter import Sandbox

AWKWARD = "it's \"quoted\" \\ $HOME `id` !x\ttab\nline 世界 🦀"


def stdout(execution):
    return "".join(execution.logs.stdout)


def stderr(execution):
    return "".join(execution.logs.stderr)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class HangUp(Exception):
    pass


class Case(unittest.TestCase):
    """The tests of a class share one sandbox, since starting kernels is most of their cost."""

    @classmethod
    def setUpClass(cls):
        cls.sandbox = Sandbox.create(envs={"FROM_CREATE": AWKWARD})
        cls.addClassCleanup(cls.sandbox.kill)

    def run_ok(self, code, language=None, **options):
        execution = self.sandbox.run_code(code, language=language, **options)
        self.assertIsNone(execution.error)
        return execution

    def shell(self, command, **options):
        return self.sandbox.commands.run(command, **options).stdout

    def hang_up_on(self, code, language):
        """Runs code until it first prints."""

        def hang_up(_):
            raise HangUp

        with self.assertRaises(HangUp):
            self.sandbox.run_code(code, language=language, on_stdout=hang_up)


class Languages(Case):
    def test_each_keeps_state_under_its_aliases(self):
        for first, define, second, use, printed in [
            ("python3", "data = [1, 2, 3]", " Py ", "print(sum(data))", "6\n"),
            ("js", "const data = [1, 2, 3]", "javascript", "console.log(data.length)", "3\n"),
            ("ts", "const n: number = 2", "typescript", "console.log(n * 2, typeof data)", "4 undefined\n"),
            ("sh", "n=5", "bash", 'echo "$n!x"', "5!x\n"),
            ("R", "n <- 7", "r", "print(n)", "[1] 7\n"),
        ]:
            with self.subTest(second):
                self.run_ok(define, first)
                self.assertEqual(stdout(self.run_ok(use, second)), printed)

    def test_variables_arrive_intact_and_last_one_run(self):
        for language, show in {
            "python": "import os; print(os.environ.get('NAME', 'unset'))",
            "js": "void process.stdout.write(`${process.env.NAME ?? 'unset'}\\n`)",
            "bash": 'echo "${NAME-unset}"',
            "r": "writeLines(Sys.getenv('NAME', 'unset'))",
        }.items():
            with self.subTest(language):
                both = show.replace("NAME", "FROM_CREATE") + "\n" + show.replace("NAME", "ONCE")
                envs = {"FROM_CREATE": "over", "ONCE": AWKWARD}
                self.assertEqual(stdout(self.run_ok(both, language, envs=envs)), f"over\n{AWKWARD}\n")
                self.assertEqual(stdout(self.run_ok(both, language)), f"{AWKWARD}\nunset\n")
        self.assertEqual(stdout(self.run_ok("%%bash\necho $A", envs={"A": "b"})), "b\n")
        with self.assertRaisesRegex(SandboxException, "A-B"):
            self.sandbox.run_code("true", language="bash", envs={"A-B": "c"})

    def test_errors(self):
        for language, code, name, value in [
            ("python", "1/0", "ZeroDivisionError", "division by zero"),
            ("python", "raise ValueError('a\\ud800b')", "ValueError", "a?b"),
            ("js", "throw new TypeError('boom')", "TypeError", "boom"),
            ("js", "let = = 1", "SyntaxError", ""),
            ("js", "import z from 'npm:zod'; z", "TypeError", "Cannot find package 'zod'"),
            ("bash", "(exit 3)", "", "3"),
            ("bash", "echo 'unclosed", "", ""),
        ]:
            with self.subTest(code):
                error = self.sandbox.run_code(code, language=language).error
                self.assertEqual(error.name, name)
                self.assertIn(value, error.value)
                self.assertNotIn("\x1b", error.traceback)

    def test_javascript_has_imports_await_and_require(self):
        code = "import { join } from 'path'; await Promise.resolve(join('a', require('node:path').basename('/x/b')))"
        self.assertEqual(self.run_ok(code, "js").text, "a/b")
        stray = self.run_ok("Promise.reject('stray'); await new Promise((done) => setTimeout(done, 20))", "js")
        self.assertEqual(stderr(stray), "Uncaught stray\n")

    def test_all_of_a_flood_from_javascript_belongs_to_its_own_run(self):
        execution = self.run_ok("for (let i = 0; i < 3000; i++) console.log(i); 'last'", "js")
        self.assertEqual((stdout(execution).split(), execution.text), ([str(i) for i in range(3000)], "last"))
        self.assertEqual(stdout(self.run_ok("0", "js")), "")

    def test_bash_reads_code_as_a_script_would(self):
        long = "x" * 20_000
        self.assertEqual(stdout(self.run_ok(f"cat <<END\r\n\ta\t{long}\nEND", "bash")), f"\ta\t{long}\n")
        self.assertIn("the shell exited", self.sandbox.run_code("set -e; false", language="bash").error.value)

    def test_what_is_missing_says_how_to_get_it(self):
        with self.assertRaisesRegex(SandboxException, "no kernel for `cobol`. Install a Jupyter kernel"):
            self.sandbox.run_code("1", language="cobol")
        self.assertIn("sandbox setup --pip", self.sandbox.run_code("import not_installed").error.traceback)
        self.assertIn("sandbox setup --pip", stderr(self.run_ok("%pip install not-installed")))

    def test_a_file_can_be_written_in_answer_to_a_display(self):
        for language, code in {
            "python": """
import os, time
display({"application/x-ask": {"file": "py.reply"}}, raw=True)
while not (os.path.exists("py.reply") and os.path.getsize("py.reply")): time.sleep(0.01)
open("py.reply").read()""",
            "js": """
await Deno.jupyter.display({"application/x-ask": {file: "js.reply"}}, {raw: true});
let reply;
while (!(reply = await Deno.readTextFile("js.reply").catch(() => ""))) await new Promise((r) => setTimeout(r, 10));
reply""",
        }.items():

            def answer(result):
                if ask := result.extra.get("application/x-ask"):
                    self.sandbox.files.write(ask["file"], "answered")

            self.assertEqual(self.run_ok(code, language, on_result=answer).text, "answered")

    def test_hanging_up_interrupts_and_keeps_state(self):
        for language, code, check in [
            ("python", "kept = 2\nprint('go', flush=True)\nwhile True: pass", "print(kept)"),
            ("bash", "kept=2; echo go; sleep 600", "echo $kept"),
            ("r", "kept <- 2; cat('go\\n'); flush.console()\nrepeat {}", "cat(kept, fill = TRUE)"),
        ]:
            with self.subTest(language):
                self.hang_up_on(code, language)
                self.assertEqual(stdout(self.run_ok(check, language)), "2\n")

    def test_a_javascript_loop_is_interrupted(self):
        self.run_ok("var kept = 2", "js")
        with self.assertRaises(TimeoutException):
            self.sandbox.run_code("while (true) {}", language="js", timeout=1)
        self.assertEqual(self.run_ok("kept", "js").text, "2")


class Results(Case):
    def test_display_formats(self):
        execution = self.run_ok("""
from IPython.display import HTML, SVG, Latex, Markdown, JSON
display(HTML("<b>x</b>"), Markdown("*x*"), Latex("$x$"), SVG("<svg/>"), JSON({"k": 1}))
display({"application/pdf": b"%PDF", "image/jpeg": b"\\xff\\xd8"}, raw=True)
{"big": 10**30, "list": [True, None, float("nan")]}""")
        html, markdown, latex, svg, shown, binary, main = execution.results
        self.assertEqual((html.html, markdown.markdown, latex.latex, svg.svg), ("<b>x</b>", "*x*", "$x$", "<svg/>"))
        self.assertEqual((base64.b64decode(binary.pdf), base64.b64decode(binary.jpeg)), (b"%PDF", b"\xff\xd8"))
        self.assertEqual((shown.json, main.json), ({"k": 1}, {"big": 10**30, "list": [True, None, None]}))
        self.assertEqual((html.is_main_result, main.is_main_result), (False, True))

    def test_data_frames(self):
        execution = self.run_ok("""
import pandas as pd
pd.DataFrame({"n": [1.5, float("inf")], "t": pd.to_datetime(["2026-01-02", None]), 3: pd.to_timedelta([1, 2], "D")})""")
        days = ["1 days 00:00:00", "2 days 00:00:00"]
        self.assertEqual(execution.results[0].data, {"n": [1.5, None], "t": ["2026-01-02T00:00:00", None], "3": days})

    def plot(self, code):
        (result,) = self.run_ok(f"import matplotlib.pyplot as plt, numpy as np\n{code}\nplt.show()").results
        self.assertTrue(base64.b64decode(result.png).startswith(b"\x89PNG"))
        return result.chart

    def test_charts(self):
        bar = self.plot("plt.bar(['a', 'b'], [3, 4]); plt.title('T'); plt.ylabel('Mass (kg)'); plt.savefig('bar.png')")
        self.assertEqual((bar.type, bar.title, bar.y_unit), ("bar", "T", "kg"))
        self.assertEqual([(each.label, each.value) for each in bar.elements], [("a", 3), ("b", 4)])
        with_errors = self.plot("plt.bar(['a', 'b'], [3, 4], yerr=[1, 2], capsize=5)")
        self.assertEqual((with_errors.type, [each.value for each in with_errors.elements]), ("bar", [3, 4]))
        line = self.plot("plt.plot(np.array(['2026-01-01', '2026-01-02'], dtype='datetime64[D]'), [1, 2])")
        self.assertEqual((line.x_scale, line.elements[0].points[0][0][:10]), ("datetime", "2026-01-01"))
        both = self.plot("_, (a, b) = plt.subplots(2); a.scatter([1], [2]); b.pie([1, 3])")
        self.assertEqual([each.type for each in both.elements], ["scatter", "pie"])

    def test_the_picture_arrives_when_chart_data_cannot(self):
        self.assertIsNone(self.plot("plt.plot([1]); plt.gca().has_data = lambda: 1 / 0"))

    def test_images_that_are_shown_or_saved(self):
        execution = self.run_ok("from PIL import Image\ni = Image.new('RGB', (2, 2))\ni.show()\ni.save('i.png')")
        self.assertEqual([bool(result.png) for result in execution.results], [True, True])

    def test_a_warning_is_not_a_failure(self):
        self.assertIn("careful", stderr(self.run_ok("import warnings; warnings.warn('careful')")))

    def test_characters_stay_whole(self):
        fragments = self.run_ok("print('a\\u2028b\\x85c\\udc80')").logs.stdout
        self.assertEqual("".join(fragments), "a\u2028b\x85c\ufffd\n")
        self.sandbox.files.write("wide.txt", "世" * 50_000)
        self.assertEqual(self.shell("cat wide.txt"), "世" * 50_000)
        halves = "import os, time\nfor half in b'\\xe4\\xb8', b'\\x96': os.write(1, half); time.sleep(0.5)"
        self.assertEqual(stdout(self.run_ok(halves)), "世")

    def test_a_flood_of_output_is_complete(self):
        execution = self.run_ok("for i in range(3000): print(i, flush=True)")
        self.assertEqual(stdout(execution).split(), [str(i) for i in range(3000)])


class Contexts(Case):
    def test_life_of_a_context(self):
        context = self.sandbox.create_code_context(cwd="/srv/new folder")
        listed = self.sandbox.list_code_contexts()
        self.assertEqual([each.language for each in listed], ["python", "javascript", "python"])
        self.assertEqual(listed[-1].id, context.id)
        self.run_ok("import os; mine = 1", context=context)
        self.assertEqual(self.run_ok("os.getcwd()", context=context).text, "/srv/new folder")
        self.assertEqual(self.sandbox.run_code("mine").error.name, "NameError")
        self.sandbox.restart_code_context(context)
        fresh = self.sandbox.run_code("mine", context=context)
        self.assertEqual((fresh.error.name, fresh.execution_count), ("NameError", 1))

        def remove(_):
            self.sandbox.remove_code_context(context)

        cut = self.sandbox.run_code("print(flush=True)\nwhile True: pass", context=context, on_stdout=remove)
        self.assertEqual(cut.error.name, "ContextRestarting")
        with self.assertRaises(NotFoundException):
            self.sandbox.run_code("1", context=context)

    def test_a_deadline_interrupts(self):
        self.run_ok("kept = 1")
        with self.assertRaises(TimeoutException):
            self.sandbox.run_code("while True: pass", timeout=1)
        self.assertEqual(self.run_ok("kept + 1").text, "2")

    def test_a_kernel_that_will_not_stop_is_restarted(self):
        stubborn = "import signal; kept = signal.signal(2, signal.SIG_IGN)\nprint(flush=True)\nwhile True: pass"
        self.hang_up_on(stubborn, "python")
        after = self.run_ok("'kept' in dir()")
        self.assertEqual(after.text, "False")
        self.assertIn("state is gone: the code would not stop", stderr(after))

    def test_a_crash_is_reported_and_a_module_named_like_the_kernels_is_harmless(self):
        self.sandbox.files.write("zmq.py", "raise SystemExit")
        self.assertEqual(self.sandbox.run_code("import os; os._exit(1)").error.name, "ContextRestarting")
        self.sandbox.files.write("mine.py", "value = 2")
        self.assertEqual(self.run_ok("import mine; mine.value").text, "2")


class Files(Case):
    def test_round_trips(self):
        files, content = self.sandbox.files, os.urandom(3_000_000)
        for options in [{}, {"use_octet_stream": True}, {"gzip": True}]:
            self.assertEqual(files.write("a b/ü&.bin", content, **options).path, "/home/user/a b/ü&.bin")
            self.assertEqual(files.read("~/a b/ü&.bin", format="bytes"), content)
        written = files.write_files([{"path": "/data/one", "data": "1"}, {"path": "../two", "data": ""}])
        self.assertEqual({each.path: files.read(each.path) for each in written}, {"/data/one": "1", "/home/two": ""})

    def test_folders(self):
        files = self.sandbox.files
        self.assertEqual((files.make_dir("tree/b"), files.make_dir("tree/b")), (True, False))
        files.write("tree/a", "four", metadata={"kind": "test"})
        moved = files.rename("tree/a", "tree/b/c")
        self.assertEqual((moved.size, moved.permissions, moved.owner), (4, "-rw-r--r--", "user"))
        self.assertEqual(moved.metadata, {"kind": "test"})
        listed = [(each.name, each.type) for each in files.list("tree", depth=2)]
        self.assertEqual(listed, [("b", FileType.DIR), ("c", FileType.FILE)])
        files.remove("tree")
        self.assertFalse(files.exists("tree"))

    def test_refusals(self):
        with self.assertRaises(NotFoundException):
            self.sandbox.files.read("absent")
        self.shell("mkfifo pipe")
        for path in ["/tmp", "pipe", "/dev/zero", "/proc/self/status"]:
            with self.subTest(path), self.assertRaises(InvalidArgumentException):
                self.sandbox.files.read(path)
        with self.assertRaisesRegex(SandboxException, "Read-only"):
            self.sandbox.files.write("/usr/new", "x")
        with self.assertRaises(AuthenticationException):
            self.sandbox.files.read("absent", user="stranger")

    def test_watching(self):
        self.sandbox.files.make_dir("watched/inner")
        watch = self.sandbox.files.watch_dir("watched", recursive=True)
        self.sandbox.files.write("watched/inner/new", "x")
        first = eventually(watch.get_new_events)[0]
        self.assertEqual((first.name, first.type), ("inner/new", FilesystemEventType.CREATE))
        watch.stop()

    def test_signed_urls(self):
        self.sandbox.files.write("signed", "content")
        url = self.sandbox.download_url("signed", use_signature_expiration=600)
        with urllib.request.urlopen(url) as reply:
            self.assertEqual(reply.read(), b"content")
        expired = self.sandbox.download_url("signed", use_signature_expiration=-600)
        for bad in [url.replace("signed", "other"), expired, urllib.request.Request(url, b"overwritten")]:
            with self.assertRaises(urllib.error.HTTPError) as refusal:
                urllib.request.urlopen(bad)
            self.assertEqual(json.load(refusal.exception)["code"], 401)


class Commands(Case):
    def test_output_and_exit_code(self):
        self.assertEqual(self.shell('echo "$A$FROM_CREATE"; pwd', envs={"A": "b"}, cwd="/tmp"), f"b{AWKWARD}\n/tmp\n")
        with self.assertRaises(CommandExitException) as failure:
            self.shell("echo oops >&2; exit 3")
        self.assertEqual((failure.exception.exit_code, failure.exception.stderr), (3, "oops\n"))
        self.assertEqual(self.shell("sleep 600 & echo left"), "left\n")

    def test_sudo_runs_the_command_as_the_same_user(self):
        self.assertEqual(self.shell("sudo -n -u root A=b sh -c 'echo $A; whoami'"), "b\nuser\n")

    def test_a_timeout_kills(self):
        with self.assertRaises(TimeoutException):
            self.shell("sleep 601", timeout=1)
        eventually(lambda: not any("sleep 601" in each.args for each in self.sandbox.commands.list()))

    def test_background_input_and_kill(self):
        commands = self.sandbox.commands
        cat = commands.run("cat", background=True, stdin=True)
        cat.disconnect()
        again = commands.connect(cat.pid)
        commands.send_stdin(cat.pid, "héllo")
        commands.close_stdin(cat.pid)
        self.assertEqual(again.wait().stdout, "héllo")
        sleeper = commands.run("sleep 600", background=True)
        self.assertIn(sleeper.pid, [each.pid for each in commands.list()])
        self.assertEqual((commands.kill(sleeper.pid), commands.kill(sleeper.pid)), (True, False))

    def test_terminal(self):
        terminal, output = self.sandbox.pty.create(PtySize(rows=24, cols=80)), []
        self.sandbox.pty.resize(terminal.pid, PtySize(rows=30, cols=100))
        self.sandbox.pty.send_stdin(terminal.pid, b"stty size; exit\n")
        terminal.wait(on_pty=output.append)
        self.assertIn(b"30 100", b"".join(output))

    def test_the_interpreter_answers_inside_as_on_e2b(self):
        ask = "import urllib.request as r; print(r.urlopen('http://localhost:49999/health').status)"
        self.assertEqual(self.shell(f'python -c "{ask}"'), "200\n")

    def test_git_can_commit(self):
        self.shell("git init repo && git -C repo commit --allow-empty -m one")
        self.assertEqual(self.shell("git -C repo log --format=%s"), "one\n")


class Lifecycle(unittest.TestCase):
    def create(self, **options):
        sandbox = Sandbox.create(**options)
        self.addCleanup(sandbox.kill)
        return sandbox

    def test_reconnect_pause_and_resume(self):
        sandbox = self.create(timeout=1800)
        sandbox.run_code("kept = 41")
        ends = sandbox.get_info().end_at
        self.assertEqual(Sandbox.connect(sandbox.sandbox_id, timeout=60).get_info().end_at, ends)
        self.assertGreater(sandbox.get_metrics()[0].mem_used, 10_000_000)
        self.assertEqual((sandbox.pause(), sandbox.pause()), (True, False))
        self.assertEqual((sandbox.get_info().state, sandbox.is_running()), (SandboxState.PAUSED, False))
        self.assertEqual(Sandbox.connect(sandbox.sandbox_id).run_code("kept + 1").text, "42")

    def test_a_pause_and_a_hang_up_during_it_cost_no_state(self):
        sandbox = self.create()

        def pause_and_hang_up(_):
            sandbox.pause()
            raise HangUp

        with self.assertRaises(HangUp):
            sandbox.run_code("import time; kept = 1; print(flush=True); time.sleep(600)", on_stdout=pause_and_hang_up)
        time.sleep(5)  # Longer than a kernel is given to stop.
        self.assertEqual(sandbox.connect().run_code("kept").text, "1")

    def test_a_pause_without_memory_keeps_only_files(self):
        sandbox = self.create()
        sandbox.run_code("kept = open('file', 'w').close()")
        sandbox.pause(keep_memory=False)
        self.assertEqual(sandbox.connect().run_code("import os; os.listdir(), 'kept' in dir()").text, "(['file'], False)")

    def test_expiry(self):
        dying, pausing = self.create(), self.create(lifecycle={"on_timeout": "pause", "auto_resume": True})
        pausing.files.write("kept", "yes")
        for sandbox in dying, pausing:
            sandbox.set_timeout(1)
        eventually(lambda: not dying.is_running() and pausing.get_info().state == SandboxState.PAUSED)
        with self.assertRaises(NotFoundException):
            Sandbox.connect(dying.sandbox_id)
        self.assertEqual(pausing.files.read("kept"), "yes")

    def test_a_kill_in_mid_run(self):
        sandbox = self.create()
        with self.assertRaisesRegex(TimeoutException, "killed"):
            sandbox.run_code("import time; print(flush=True); time.sleep(600)", on_stdout=lambda _: sandbox.kill())
        self.assertFalse(sandbox.kill())

    def test_ten_at_once_are_separate_and_can_be_paged(self):
        batch, together = {"a b": f"c&d={uuid.uuid4()}%20"}, threading.Barrier(10, timeout=200)

        def work(number):
            sandbox = self.create(metadata=batch)
            sandbox.files.write(f"file{number}", "")
            sandbox.run_code(f"import os; mine = {number}")
            together.wait()
            self.assertEqual(sandbox.run_code("[mine, os.listdir()]").results[0].json, [number, [f"file{number}"]])
            return sandbox

        self.create(metadata={"a b": "other"})
        with ThreadPoolExecutor(10) as pool:
            sandboxes = list(pool.map(work, range(10)))
        paginator, pages = Sandbox.list(SandboxQuery(metadata=batch), limit=4), []
        while paginator.has_next:
            pages.append([each.sandbox_id for each in paginator.next_items()])
        self.assertEqual([len(page) for page in pages], [4, 4, 2])
        self.assertEqual({each for page in pages for each in page}, {each.sandbox_id for each in sandboxes})
        sandboxes[0].pause()
        (paused,) = Sandbox.list(SandboxQuery(metadata=batch, state=[SandboxState.PAUSED])).next_items()
        self.assertEqual((paused.sandbox_id, paused.metadata), (sandboxes[0].sandbox_id, batch))


class Limits(Case):
    """Needs a service with 512 MiB a process, 700 MiB in all, 64 processes and 32 MiB of disk. Each load is bounded."""

    def tearDown(self):
        self.assertEqual(self.run_ok("1 + 1").text, "2")

    def test_memory_of_one_process(self):
        error = self.sandbox.run_code("bytearray(600 << 20)").error
        self.assertEqual(error.name, "MemoryError")
        self.assertIn("512 MiB of memory (--sandbox-memory)", error.traceback)
        self.assertEqual(self.run_ok("1 + 1", "js").text, "2")

    def test_memory_of_all_processes(self):
        hog = "python -c 'import time; held = b\"x\" * (400 << 20); time.sleep(60)'"
        with self.assertRaisesRegex(CommandExitException, "total of 700 MiB"):
            self.shell(f"{hog} & {hog} & wait -n; status=$?; kill $(jobs -p); exit $status")

    def test_processes(self):
        error = self.sandbox.run_code("""
import subprocess
children = []
try:
    for _ in range(100): children.append(subprocess.Popen(["sleep", "60"]))
finally:
    for child in children: child.kill(); child.wait()""").error
        self.assertIn("64 processes and threads (--sandbox-processes)", error.traceback)

    def test_disk(self):
        with self.assertRaisesRegex(NotEnoughSpaceException, "--sandbox-disk"):
            self.sandbox.files.write("big", bytes(48 << 20))
        error = self.sandbox.run_code("open('/tmp/big', 'wb').write(bytes(48 << 20))").error
        self.sandbox.files.remove("/tmp/big")
        self.assertIn("32 MiB (--sandbox-disk)", error.traceback)


if __name__ == "__main__":
    unittest.main(warnings="ignore")
