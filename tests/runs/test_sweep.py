import pandas as pd
import pytest
from support.runs import outcome

import sedlab
from sedlab import SedlabError


def test_a_sweep_is_its_runs_and_a_larger_one_reuses_them(plain, finished, tmp_path):
    options = {"out": tmp_path, "system": "toy"}
    table = sedlab.sweep(plain, grid={"generations": [2, "12"]}, **options)
    assert table["generations"].tolist() == [2, 12]
    assert outcome(sedlab.open_run(tmp_path / table["run"][1])) == outcome(finished)
    assert table["segment_f1"][1] == finished.scores.segment.f1
    created = sedlab.open_run(tmp_path / table["run"][0]).spec.created

    table = sedlab.sweep(plain, grid={"generations": [2, 12]}, seeds=[0, 1], **options)
    assert table["seed"].tolist() == [0, 1, 0, 1]
    assert sedlab.open_run(tmp_path / table["run"][0]).spec.created == created
    assert pd.read_csv(tmp_path / "sweep.tsv", sep="\t")["run"].tolist() == table["run"].tolist()
    with pytest.raises(SedlabError, match="other data, settings or scoring"):
        sedlab.sweep(plain, grid={"generations": [2]}, segment=0.5, **options)


def test_an_interrupted_sweep_goes_on(plain, finished, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    options = {"out": tmp_path, "system": "toy", "seeds": [0, 1], "delay": 0.01}
    with pytest.raises(KeyboardInterrupt):
        sedlab.sweep(plain, watch=interrupt, **options)
    assert [sedlab.open_run(path).state for path in sedlab.list_runs(tmp_path)] == ["stopped"]
    assert sedlab.sweep(plain, **options)["state"].tolist() == ["finished"] * 2
    assert outcome(sedlab.open_run(tmp_path / "seed=0")) == outcome(finished)


def test_one_failure_costs_the_others_nothing(plain, tmp_path):
    table = sedlab.sweep(plain, out=tmp_path, system="toy", preset="short", grid={"fail_at": [1, 0]})
    assert table["state"].tolist() == ["failed", "finished"]
    assert "a bug" in table["error"][0]


@pytest.mark.parametrize(
    "grid", [{"generations": [2, 0]}, {"../x": [1]}, {"delay": []}, {"delay": range(10**9)}]
)
def test_a_bad_grid_is_refused_before_any_run(plain, tmp_path, grid):
    with pytest.raises(SedlabError):
        sedlab.sweep(plain, out=tmp_path, system="toy", grid=grid)
    assert not list(tmp_path.iterdir())
