"""Every format of one real campaign, whose kernels say hostile things."""

import ast
import copy
import html
import json
import os
import pty
import re
import shlex
import shutil
import socket
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
from conftest import KERNELS, PROGRAM, ROOT, Campaign, layoutfuzz
from markdown_it import MarkdownIt

FAULTY = ["demo::ignores_strides", "demo::overruns", "demo::shouts"]
NAMES = ["sound", "ignores_strides", "overruns", "shouts", "declines", "declines_rarely"]
SECRET = "s3cr3t-0f-the-user"
USER = "quillfeather"
MARKUP = "</script><img src=x"
SCHEMA = json.loads((ROOT / "docs/reproducer.schema.json").read_text())


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Made by a user with tokens, in folders that are named after the user and the host."""
    root = tmp_path_factory.mktemp("reports")
    home, scratch = root / USER, root / "scratch" / USER / socket.gethostname()
    for folder in home, scratch:
        folder.mkdir(parents=True)
    kernels = shutil.copy(KERNELS / "reported.py", home)
    specs = [
        {
            "ops": f"demo::{name}",
            "args": {"x": "shape()", "name": {"value": f"'{name}'"}},
            "reference": f"py:{kernels}:reference",
        }
        for name in NAMES
    ]
    (scratch / "spec.json").write_text(json.dumps(specs))
    made = Campaign(scratch / "it's $(out)")
    secrets = dict.fromkeys(["HF_TOKEN", "TRITON_CACHE_URL", "CUDA_LICENSE"], SECRET)
    made.environment = {**os.environ, **secrets, "HOME": str(home), "USER": USER}
    made.environment["FLAGOS_BACKEND_CONFIG"] = str(scratch / "routes.conf")
    made.log = layoutfuzz(
        *("run", "--target", f"py:{kernels}:kernel", "--spec", scratch / "spec.json"),
        *("--op", "demo::*", "--cases", 400, "--dtypes", "float32", "--max-elements", 200),
        *("--env", f"ROUTES={home}/routes", "--out", made.out),
        status=1,
        env=made.environment,
    )
    return made


def report(campaign, form):
    environment = getattr(campaign, "environment", None)
    return layoutfuzz("report", campaign.out, "--format", form, status=0, env=environment).stdout


def file_of(campaign, name):
    return next(file for file in campaign.files if name in file.name)


def has_control_characters(text):
    return re.search("[\x00-\x08\x0b-\x1f\u202e]", text) is not None


@pytest.fixture(scope="module")
def large(campaign, tmp_path_factory):
    """1,000 operators and 500 findings, copied from the real ones."""
    made = Campaign(tmp_path_factory.mktemp("large"))
    summary, finding = campaign.summary, json.loads(file_of(campaign, "ignores").read_text())
    record = summary["operators"]["demo::sound"]
    summary["operators"] = {f"demo::op{number:03}": record for number in range(1000)}
    summary["findings"] = [{"file": f"{number}.json"} for number in range(500)]
    for number in range(500):
        renamed = {**finding, "op": f"demo::op{number:03}"}
        (made.out / f"{number}.json").write_text(json.dumps(renamed))
    (made.out / "summary.json").write_text(json.dumps(summary))
    return made


def test_reproducers_meet_the_published_schema(campaign):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    stored = [json.loads(file.read_text()) for file in (ROOT / "corpus").glob("**/*.json")]
    for reproducer in campaign.findings + [each for each in stored if "environment" in each]:
        validator.validate(reproducer)
        assert reproducer.keys() <= SCHEMA["properties"].keys()
    broken = copy.deepcopy(campaign.findings[0])
    broken["case"]["args"]["x"]["offset"] = -1
    assert not validator.is_valid(broken)


def test_what_is_published_holds_no_token_user_name_or_host_name(campaign):
    host = re.compile(rf"/{re.escape(socket.gethostname())}\b")
    for file in campaign.files:
        issue = layoutfuzz("export", file, "--as", "issue", status=0, env=campaign.environment)
        for text in file.read_text(), issue.stdout:
            assert SECRET not in text and USER not in text and not host.search(text), text
    variables = campaign.findings[0]["environment"]["variables"]
    assert variables["FLAGOS_BACKEND_CONFIG"].endswith("/USER/HOST/routes.conf")
    refusal = layoutfuzz("run", "--target", "aten", "--env", f"HF_TOKEN={SECRET}", status=2)
    assert "HF_TOKEN looks like a secret" in refusal.stderr and SECRET not in refusal.stderr


def test_printed_replay_command_runs_and_says_what_it_loads(campaign):
    command = re.search(r"layoutfuzz (replay .*overruns.*)", report(campaign, "text"))[1]
    done = layoutfuzz(*shlex.split(command), status=1, env=campaign.environment)
    assert "Loading py:~/reported.py:kernel on cpu" in done.stderr
    assert f"with ROUTES={campaign.environment['HOME']}/routes" in done.stderr
    assert "Loading py:~/reported.py:reference as the reference" in done.stderr


def test_summary_leaves_routine_notes_to_the_text_report(campaign):
    summary, full = campaign.log.stdout, report(campaign, "text")
    assert "1 operator declined: demo::declines\n" in summary
    assert "declined x400 in demo::declines: NotImplementedError" in summary
    assert "a routine refusal" in full and "a routine refusal" not in summary
    assert not has_control_characters(summary + campaign.log.stderr + full)


def test_denylist_has_the_operators_with_findings(campaign):
    assert report(campaign, "denylist").splitlines() == FAULTY


def test_junit_has_a_test_for_each_operator(campaign):
    suite = ElementTree.fromstring(report(campaign, "junit")).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["6", "3", "1"]
    cases = {case.get("name"): case for case in suite.iter("testcase")}
    failed = [name for name, case in cases.items() if case.find("failure") is not None]
    assert failed == ["demo::overruns", "demo::ignores_strides", "demo::shouts"]  # Worst first.
    assert MARKUP in cases["demo::shouts"].find("failure").text
    assert MARKUP in cases["demo::declines"].find("skipped").get("message")


def test_sarif_points_at_the_kernel(campaign):
    [run] = json.loads(report(campaign, "sarif"))["runs"]
    source = (KERNELS / "reported.py").read_text().splitlines()
    findings = {finding["id"]: finding for finding in campaign.findings}
    ranked = [findings[each] for cause in campaign.summary["causes"] for each in cause["findings"]]
    for result, finding in zip(run["results"], ranked, strict=True):
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert result["ruleId"] == rule["id"] == finding["kind"]
        place = result["locations"][0]["physicalLocation"]
        assert place["artifactLocation"]["uri"].endswith(f"/{USER}/reported.py")
        line = source[place["region"]["startLine"] - 1]
        assert ("getattr(object, HOSTILE)" if finding["kind"] == "error" else "def kernel(") in line
    [message] = [r["message"]["text"] for r in run["results"] if r["ruleId"] == "error"]
    assert "{{0}}" in message and "[a](b)" not in message


def test_markdown_keeps_foreign_text_inside_code(campaign):
    issue = layoutfuzz("export", file_of(campaign, "shouts"), "--as", "issue", status=0).stdout
    for text in report(campaign, "markdown"), issue:
        page = MarkdownIt().enable("table").render(text)
        prose = re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
        assert html.escape(MARKUP) in page and ("<table>" in prose or text is issue)
        assert not re.search("img|@team|<a ", prose) and not has_control_characters(text)


def test_markdown_of_a_large_campaign_fits_in_a_comment(large):
    text = report(large, "markdown")
    assert len(text.encode()) <= 65536 and "500 findings" in text
    assert "more, which `--format html` shows" in text and text.endswith("</details>\n")


def test_exported_python_keeps_foreign_text_inside_strings_and_comments(campaign, tmp_path):
    finding = json.loads(file_of(campaign, "shouts").read_text())
    attack = "\"'''\\\r\ninjected()\n"
    finding["op"] = finding["operator"]["name"] = f"../../{attack}::x"
    finding["trigger"] = finding["device"] = finding["case"]["args"]["name"] = attack
    finding["target"] = f"py:{attack}.py:{attack}"
    finding["settings"] |= {"imports": [attack], "env": {attack: attack}}
    finding["verdict"]["remarks"] = [attack]
    (tmp_path / "edited.json").write_text(json.dumps(finding))
    for form in "python", "pytest":
        script = layoutfuzz("export", tmp_path / "edited.json", "--as", form, status=0).stdout
        nodes = list(ast.walk(ast.parse(script)))
        assert attack in [node.value for node in nodes if isinstance(node, ast.Constant)]
        assert "injected" not in [node.id for node in nodes if isinstance(node, ast.Name)]


def with_tensor(**changes):
    def edit(text):
        finding = json.loads(text)
        finding["case"]["args"]["x"].update(changes)
        return json.dumps(finding)

    return edit


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade"),
        (lambda text: "[" * 100_000, "nested deeper than the limit of 32"),
        (lambda text: text.replace('"kind": "', '"kind": "no_', 1), "kind: 'no_"),
        (with_tensor(offset=1000), "outside its storage"),
        (with_tensor(strides=[-1]), "args.x: strides: expected a whole number from 0"),
        (with_tensor(sizes=[1 << 20, 1 << 20]), "more than the limit of 16777216 elements"),
        (with_tensor(values=[1]), "expected a flat list of 2 elements"),
    ],
)
def test_bad_reproducer_is_refused_before_any_code_is_loaded(campaign, tmp_path, edit, complaint):
    file = tmp_path / "bad.json"
    file.write_text(edit(file_of(campaign, "ignores").read_text()))
    for command in "replay", "shrink", "export":
        [line] = layoutfuzz(command, file, status=2).stderr.splitlines()
        assert "bad.json" in line and complaint in line


def test_report_refuses_what_it_cannot_read_or_write(campaign, tmp_path):
    assert "holds no campaign" in layoutfuzz("report", tmp_path, status=2).stderr
    assert "expected text," in layoutfuzz("report", tmp_path, "--format", "pdf", status=2).stderr
    summary = {**campaign.summary, "findings": [{"file": "../elsewhere.json"}]}
    (tmp_path / "summary.json").write_text(json.dumps(summary))
    assert "outside the campaign" in layoutfuzz("report", tmp_path, status=2).stderr
    with open("/dev/full", "w") as full:
        assert subprocess.run([PROGRAM, "report", campaign.out], stdout=full).returncode == 2


def in_browser(campaign, folder, probe):
    """What the body of a JavaScript function returns on the page, in headless Chromium."""
    page = report(campaign, "html")
    helpers = (ROOT / "tests/page_probe.js").read_text()
    (folder / "page.html").write_text(f"{page}<script>{helpers}answer(() => {{{probe}}})</script>")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    command += ["--disable-background-networking", "--disable-component-update"]
    command += [f"--user-data-dir={folder}/profile", (folder / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    return json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))


def test_page_shows_the_matrix_the_storage_and_foreign_text(campaign, tmp_path):
    probe = """
      const states = shownRows().map((row) => [nameOf(row), stateAt(row, "stepped")]);
      const stepped = Object.fromEntries(states), conj = stateAt(shownRows()[0], "conj");
      const strides = pictureOf("ignores_strides"), overruns = pictureOf("overruns");
      const shouted = chooseOperator("shouts").querySelector(".symptom").textContent;
      const choices = [["standing", "declined"], ["kind", "stray_write"], ["search", "RARELY"]];
      const filtered = choices.map(
        ([id, value]) => (filter(id, value), [shownRows().map(nameOf), shownCards().length]));
      const foreign = document.querySelectorAll("img, [src], [href]").length;
      const { title } = document;
      return { stepped, conj, strides, overruns, shouted, filtered, foreign, title };
    """
    seen = in_browser(campaign, tmp_path, probe)
    assert [seen["stepped"][name] for name in ("sound", "declines")] == ["passed", "declined"]
    assert "failed" in seen["stepped"]["ignores_strides"] and seen["conj"] == "never tried"
    assert seen["strides"]["storage"] == ["covered", "gap", "covered marked"]
    assert seen["strides"]["result"] == ["right", "wrong"]
    assert seen["overruns"]["storage"] == ["covered", "wrong"]
    assert seen["filtered"] == [[["declines"], 0], [["overruns"], 1], [["declines_rarely"], 0]]
    assert MARKUP in seen["shouted"] and seen["foreign"] == 0 and "findings" in seen["title"]


def test_page_holds_1000_operators_and_500_findings(large, tmp_path):
    probe = """
      const counts = () => [shownRows().length, shownCards().length];
      const all = counts(), built = document.querySelectorAll(".evidence").length;
      filter("search", "op49");
      return { all, built, filtered: counts(), last: pictureOf("op499").result };
    """
    seen = in_browser(large, tmp_path, probe)
    assert seen == {
        "all": [1000, 500],
        "built": 1,
        "filtered": [10, 10],
        "last": ["right", "wrong"],
    }


def dawdle(folder, cases):
    target = f"py:{KERNELS}/reported.py:dawdles"
    return ["run", "--target", target, "--op", "neg", "--cases", str(cases), "--out", folder]


def test_progress_rewrites_one_line_on_a_terminal(tmp_path):
    screen, terminal = pty.openpty()
    command = [PROGRAM, *dawdle(tmp_path / "out", 20)]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = subprocess.run(["cat"], stdin=screen, capture_output=True).stdout.decode()
    os.close(screen)
    assert process.returncode == 0, shown
    assert len(re.findall(r"\r\d+%  \d+ cases  \d+/s  findings: 0\x1b\[K", shown)) > 1, shown
    left = "\n".join(line.rpartition("\r")[2] for line in shown.split("\r\n"))
    assert "findings: 0" not in left and "20 cases of 1 operator" in left


def test_progress_is_plain_lines_in_a_log(tmp_path):
    done = layoutfuzz(*dawdle(tmp_path / "out", 80), status=0)
    assert re.search(r"^\[\d\d:\d\d:\d\d\] \d+%  \d+ cases", done.stderr, re.MULTILINE), done.stderr
    assert not has_control_characters(done.stdout + done.stderr) and "%" not in done.stdout
