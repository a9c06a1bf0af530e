import io
import subprocess
import tempfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from django.test import override_settings

from headrace.core.cancellation import Cancellation
from headrace.core.errors import HeadraceError
from headrace.files.services import create_file
from headrace.files.specs import FileSpec
from jobs.context import NodeContext
from nodes.java.node import Java, JavaConfig
from nodes.python.node import Python
from nodes.scripting.config import ScriptConfig
from nodes.shell.node import Shell, ShellConfig
from tests.support.grants import afresh, done
from tests.support.scripts import AWKWARD, Log, job_of, printed

ECHO = """
import java.nio.file.*;

public class Echo {
    public static void main(String[] args) throws Exception {
        String all = String.join("|", args) + "|" + System.getProperty("p") + "|${text}";
        Files.writeString(Path.of(System.getenv("HEADRACE_OUTPUT")), "all<<E\\n" + all + "\\nE");
    }
}
"""
ALL = [{"name": "all"}]


def run(node, config, actor, **params):
    log = Log()
    result = node.run(config, NodeContext(actor, params, None, Cancellation(), log, token=""))
    return result.params, log.lines


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    content.seek(0)
    return content


def test_python_gets_values_and_a_module_and_fails_at_its_line(actor, apply_yaml, try_node):
    create_file(actor, FileSpec(name="helper.py"), io.BytesIO(b"def twice(n): return 2 * n"))
    script = (
        "import helper, importlib.util\n"
        'print("${text}".encode().hex(), helper.twice(${n}), "${other}")\n'
        'print("django:", importlib.util.find_spec("django"))\n'
        "1 / 0\n"
    )
    node = {"type": "python", "script": script, "resource": "helper.py", "params": {"n": 21}}
    apply_yaml(job_of(node, params={"text": AWKWARD}))
    watched = try_node("scripts", "n0")
    assert {f"{AWKWARD.encode().hex()} 42 ${{other}}", "django: None"} <= set(printed(watched))
    assert watched["run"]["nodes"]["n0"]["error"] == (
        "Line 4: The script ended with exit status 1. It said: ZeroDivisionError: division by zero"
    )


def test_packages_are_a_setting_that_takes_no_address_or_option(api, apply_yaml, member, api_as):
    developer = api_as(member("developer"))
    assert developer.patch(api.root, {"python_packages": ["a"]}).status_code == 403
    changed = done(api.patch(api.root, {"python_packages": "pandas==2.2.3\n\na[b] >=1, <2\n"}))
    assert changed.json()["python_packages"] == ["pandas==2.2.3", "a[b] >=1, <2"]
    assert [one["action"] for one in apply_yaml(api.get("export/").text)] == ["unchanged"]
    for wrong in "--pre", "a @ file:///a.whl", "../a":
        (problem,) = api.patch(api.root, {"python_packages": [wrong]}).json()["problems"]
        assert problem["message"].startswith(f"{wrong} is not a package")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index on loopback that has the package `greeting`."""
    wheel = {
        "greeting.py": "WORD = 'hello'",
        "greeting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
        "greeting-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "greeting-1.dist-info/RECORD": "",
    }
    (tmp_path / "greeting").mkdir()
    (tmp_path / "greeting" / "greeting-1-py3-none-any.whl").write_bytes(zipped(wheel).read())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        override_settings(PYTHON_INDEX_URL=f"http://127.0.0.1:{server.server_port}"),
        tempfile.TemporaryDirectory() as cache,
    ):
        Path(cache).chmod(0o755)
        monkeypatch.setattr("nodes.python.packages.cache_folder", lambda: Path(cache))
        threading.Thread(target=server.serve_forever).start()
        yield
        server.shutdown()


@pytest.mark.slow
def test_a_spaces_packages_are_installed_once_and_for_it_alone(api, actor, outsider, index):
    config = ScriptConfig(script="import greeting; print(greeting.WORD)")
    done(api.patch(api.root, {"python_packages": ["greeting"]}))
    first, second = (run(Python(), config, afresh(actor))[1] for _ in range(2))
    assert "Successfully installed greeting-1" in first
    assert second[0] == "hello"
    with pytest.raises(HeadraceError, match="No module named 'greeting'"):
        run(Python(), config, outsider)
    done(api.patch(api.root, {"python_packages": ["greeting==2"]}))
    with pytest.raises(HeadraceError, match=r"could not be installed.*greeting==2"):
        run(Python(), config, afresh(actor))


@pytest.mark.slow
def test_java_source_and_jar_get_exact_values(actor, tmp_path):
    given = {"arguments": ["#{text}", "", "@x"], "jvm_arguments": ["-Dp=#{text}"], "outputs": ALL}
    params, _ = run(Java(), JavaConfig(script=ECHO, **given), actor, text=AWKWARD)
    assert params == {"all": f"{AWKWARD}||@x|{AWKWARD}|{AWKWARD}"}

    (tmp_path / "Echo.java").write_text(ECHO)
    subprocess.run(["javac", tmp_path / "Echo.java"], check=True)
    files = {"Echo.class": (tmp_path / "Echo.class").read_bytes()}
    manifest = {"META-INF/MANIFEST.MF": "Main-Class: Echo\n"}
    create_file(actor, FileSpec(name="echo.jar"), zipped(files | manifest))
    params, _ = run(Java(), JavaConfig(jar="echo.jar", **given), actor, text=AWKWARD)
    assert params == {"all": f"{AWKWARD}||@x|{AWKWARD}|${{text}}"}

    user = "public class M { public static void main(String[] a) throws Exception {\n%s } }"
    config = JavaConfig(script=user % "Echo.main(a); int n = 1 / a.length;", resource="echo.jar")
    with pytest.raises(HeadraceError, match=r"Line 2: .*ArithmeticException: / by zero"):
        run(Java(), config, actor)
    with pytest.raises(HeadraceError, match="Line 2: The source does not compile: ';' expected"):
        run(Java(), JavaConfig(script=user % "int n = 1"), actor)

    create_file(actor, FileSpec(name="library.jar"), zipped(files))
    create_file(actor, FileSpec(name="text.jar"), io.BytesIO(b"text"))
    for name, cause in ("library.jar", "no Main-Class"), ("text.jar", "not a JAR"):
        with pytest.raises(HeadraceError, match=cause):
            run(Java(), JavaConfig(jar=name), actor)


SAVED_ELSEWHERE = [
    (Shell(), ShellConfig, 'day="销量"\necho "$day|$v"\n'),
    (Python(), ScriptConfig, '# coding: gbk\nprint("销\\\n量|${v}")\n'),
    pytest.param(
        Java(),
        JavaConfig,
        'public class M { // "\npublic static void main(String[] a) {\n'
        'System.out.println("销量|${v}"); } }',
        marks=pytest.mark.slow,
    ),
]


@pytest.mark.parametrize(
    ("node", "config_class", "script"), SAVED_ELSEWHERE, ids=["shell", "python", "java"]
)
def test_an_editors_mark_line_ends_and_encoding_change_nothing(actor, node, config_class, script):
    for end in "\r\n", "\r":
        config = config_class(script="\ufeff" + script.replace("\n", end))
        assert run(node, config, actor, v="a 'b'")[1][0] == "销量|a 'b'"


def test_a_resource_file_can_be_run_and_its_windows_line_ends_are_pointed_out(actor):
    create_file(actor, FileSpec(name="tool.sh"), io.BytesIO(b"echo $TZ\r\n"))
    _, log = run(Shell(), ShellConfig(script="./tool.sh", resource="tool.sh"), actor, TZ="UTC-3")
    assert log[0].startswith("tool.sh has Windows line ends")
    assert log[1] == "UTC-3"


def test_a_failure_says_where_it_is_and_what_to_do(actor):
    with pytest.raises(HeadraceError, match=r"Line 2: .* said: script\.sh: line 2: nope: command"):
        run(Shell(), ShellConfig(script="true\nnope"), actor)
    with pytest.raises(HeadraceError, match=r"Line 2: .*'nope'\. An administrator can add"):
        run(Python(), ScriptConfig(script="pass\nimport nope"), actor)
    with pytest.raises(HeadraceError, match=r"said: OSError: no such table LINE 1: t$"):
        run(Python(), ScriptConfig(script=r"raise OSError('no such table\nLINE 1: t\n  ^')"), actor)
    with pytest.raises(HeadraceError, match=r"MemoryError\. The node's memory limit is 128 MB"):
        run(Python(), ScriptConfig(script="bytearray(200 << 20)", memory_mb=128), actor)


def test_a_missing_java_says_what_to_install(actor, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(HeadraceError, match="Install a JDK"):
        run(Java(), JavaConfig(script=ECHO), actor)
