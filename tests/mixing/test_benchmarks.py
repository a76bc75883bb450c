import numpy as np

from benchmarks.mixing import figure_1, figure_2, live, table_1


def test_the_best_and_second_groups_follow_the_t_test():
    runs = np.random.default_rng(0).normal([5, 1, 1.01, 2, 2.01], 0.1, (20, 5))
    assert table_1.emphasis(runs) == ["", "**", "**", "*", "*"]


def test_table_1_has_every_row_and_the_gate_meets_its_target():
    report = table_1.report(runs=2, seed=1)
    assert report.count("| HeaviSine + N(0,1) lin |") == 2
    assert report.endswith("is met.")


def test_the_figures_have_a_line_for_each_mixer():
    assert [len(ax.lines) for ax in figure_1.draw(seed=0).axes] == [5, 5]
    errors = figure_2.measure([20, 80], runs=2, seed=0)
    assert (errors[1] < errors[0]).all()
    assert len(figure_2.draw([20, 80], errors).axes[0].containers) == 4


def test_the_live_table_has_a_cell_for_each_task_and_mixer():
    lines = live.report({"Functions": live.function_tasks(100)}, "classic", seeds=1).splitlines()
    assert len(lines) == 2 + 8 + 2
    assert {line.count("|") for line in lines} == {3 + len(live.MIXERS)}
