from xcsmix.mixing import _BUILT_IN


def test_each_mixer_scores_as_it_does_alone(command):
    scores = command("compare numbers.csv --target y --json").json["mixers"]
    assert scores.keys() >= {"precision", "inverse_variance", "fitness", "uniform"}
    for name in scores:
        alone = command(f"learn numbers.csv --target y --mixing {name} --json").json
        assert scores[name] == {"rmse": alone["rmse"], "mae": alone["mae"]}


def test_the_table_is_ranked_and_accounts_for_every_mixer(command):
    text = command("compare classes.csv --target y").out
    accuracies = [float(word[:-1]) for word in text.split() if word.endswith("%")]
    assert accuracies == sorted(accuracies, reverse=True)
    assert all(name in text for name in _BUILT_IN)
