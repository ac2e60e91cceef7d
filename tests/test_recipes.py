"""The recipes for inputs that a shape cannot describe, as one suite with one report."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from conftest import DEVICES, ROOT, Campaign, confirm, layoutfuzz

RECIPES = ROOT / "examples" / "recipes"
NAMES = ["moe", "paged", "quantised", "varlen"]
MENDS = {
    "moe": ("x.contiguous(), weights,", "x.contiguous(), weights.contiguous(),"),
    "paged": ("row, mask=columns < width)", "row, mask=(columns < width) & (slot >= 0))"),
    "quantised": ("codes.contiguous(), scales,", "codes.contiguous(), scales.contiguous(),"),
    "varlen": ("(end > 0)", "(end > tl.load(cu_seqlens + sequence))"),
}


def run_suite(folder, out, *flags, status):
    suite = ["--config", folder / "suite.json", "--cases", 48, "--out", out]
    return layoutfuzz("run", *suite, *flags, status=status)


def values_of(out, name, argument):
    (finding,) = Campaign(out / name).findings
    return finding["case"]["args"][argument]["values"]


@pytest.mark.parametrize("device", DEVICES)
def test_each_fault_shrinks_replays_and_exports_and_has_its_place_in_one_report(device, tmp_path):
    out = tmp_path / "out"
    run_suite(RECIPES, out, "--device", device, "--max-elements", 100_000, status=1)
    assert values_of(out, "varlen", "cu_seqlens") == [0, 1, 1]
    assert values_of(out, "paged", "slots") == [-1]
    assert values_of(out, "moe", "sorted_tokens") == [0, 1, 1, 1]
    assert len(values_of(out, "quantised", "codes")) == 8
    layoutfuzz("replay", out / "moe", status=1)
    confirm(out)

    def report(form):
        return layoutfuzz("report", out, "--format", form, status=0).stdout

    cases = ElementTree.fromstring(report("junit")).findall(".//testcase[failure]")
    assert sorted(case.get("name").partition(":")[0] for case in cases) == NAMES
    results = json.loads(report("sarif"))["runs"][0]["results"]
    places = [each["locations"][0]["physicalLocation"]["artifactLocation"] for each in results]
    assert sorted(each["uri"].rpartition("/")[2] for each in places) == [f"{n}.py" for n in NAMES]
    assert len(report("denylist").splitlines()) == len(NAMES)
    for form in "text", "markdown", "html":
        page = report(form)
        assert all(str(Campaign(out / name).files[0]) in page for name in NAMES), form


def test_mended_kernels_pass_and_a_target_that_did_not_load_is_in_the_report(tmp_path):
    copy = shutil.copytree(RECIPES, tmp_path / "recipes")
    for name, (fault, mend) in MENDS.items():
        source = (copy / f"{name}.py").read_text()
        assert fault in source
        (copy / f"{name}.py").write_text(source.replace(fault, mend))
    suite = json.loads((copy / "suite.json").read_text().partition("\n")[2])
    suite["targets"].append({"name": "absent", "target": "py:absent:neg", "op": "neg"})
    (copy / "suite.json").write_text(json.dumps(suite))
    done = run_suite(copy, tmp_path / "out", status=3)
    assert "4 of 5 targets clean" in done.stderr
    report = layoutfuzz("report", tmp_path / "out", status=0).stdout
    assert "1 operator never tried: absent" in report and "(unfinished)" in report
