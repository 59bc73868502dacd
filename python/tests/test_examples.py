import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", ["plain_loop", "with_lightning", "with_transformers"])
def test_an_example_learns_and_finds_the_wrong_labels(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    output = capsys.readouterr().out
    accuracy, flagged, wrong = re.search(r"accuracy: (.*)\nflagged: (\d+), of which wrong: (\d+)", output).groups()
    assert float(accuracy) > 0.9
    assert int(wrong) > 0.8 * int(flagged) > 20
