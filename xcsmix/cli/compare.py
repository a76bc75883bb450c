"""Learn a table with every mixer and several seeds, and rank the mixers."""

import argparse

from xcsmix.cli import arguments, pictures, report
from xcsmix.cli.console import print_json, print_table, say
from xcsmix.cli.files import check_picture
from xcsmix.cli.models import Model, new_model
from xcsmix.cli.outputs import deliver
from xcsmix.cli.seasons import look_ahead_for_seasons
from xcsmix.cli.signals import StopRequest
from xcsmix.cli.stream import Stream
from xcsmix.evaluation.ranking import Standing, rank
from xcsmix.mixing import _names
from xcsmix.tables.table import Table, open_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_learning(parser)
    arguments.add_delay(parser)
    parser.add_argument(
        "--mixing", action="append", default=[], metavar="MIXERS", help="only these: a,b"
    )
    parser.add_argument(
        "--seeds", type=arguments.positive, default=3, metavar="N", help="how many; default: 3"
    )
    arguments.add_file(parser)


def run(args: argparse.Namespace) -> int:
    if args.target is None:
        raise ValueError("name the column to predict with --target")
    if args.plot:
        check_picture(args.plot, args.file)
    names = [name for item in args.mixing for name in item.split(",")] or _names(evolves=True)
    first_seed = args.seed or 0
    seeds = range(first_seed, first_seed + args.seeds)
    runs = {name: {f"{name} {seed}": seed for seed in seeds} for name in names}
    _models(args.task or "regression", runs, args)  # Refuse a mistake before any waiting.
    with StopRequest() as stop:
        options = arguments.read_options(args, stop=stop)
        with open_table(args.file, target=args.target, task=args.task, options=options) as table:
            report.tell_task(table)
            look_ahead_for_seasons(args, table.schema, options)
            stream = Stream(table.schema, _models(table.schema.task, runs, args))
            for _ in stream.learn_batches(table, table):
                if stop():
                    break
            if stop():
                say(f"stopped after {stream.rows:,} rows")
            elif not stream.rows:
                report.refuse_no_rows(table)
    ranking = rank({name: [stream.scores[run] for run in runs[name]] for name in runs})
    deliver(lambda: _report(args, ranking, stream, table), lambda: _draw(args, ranking, stream))
    return stop.exit_status


def _draw(args: argparse.Namespace, ranking: dict[str, Standing], stream: Stream) -> None:
    if args.plot and stream.rows:
        pictures.draw_comparison(args.plot, ranking, stream)


def _report(
    args: argparse.Namespace, ranking: dict[str, Standing], stream: Stream, table: Table
) -> None:
    stream.warn_of_order(table)
    means = {name: standing.measures for name, standing in ranking.items()}
    spreads = {name: standing.spread for name, standing in ranking.items()}
    leaders = [name for name, standing in ranking.items() if standing.leads]
    best, baselines = next(iter(means.values())), stream.baseline_measures()
    if args.json:
        summary = report.summary(table, stream.rows, stream.seconds, best, baselines)
        print_json(
            summary | {"mixers": means, "seeds": args.seeds, "spread": spreads, "best": leaders}
        )
        return
    report.print_heading(table, stream.rows, report.how_predicted(stream.delay))
    rows = report.score_rows(means | baselines, "mixer")
    if args.seeds > 1 and stream.rows > 1:
        layout = "#.2g" if stream.task == "regression" else ".2%"
        cells = {name: format(spread, layout) for name, spread in spreads.items()}
        for row in rows:
            row.insert(2, cells.get(row[0], "±" if row is rows[0] else ""))
    print_table(rows)
    print(f"\n{_conclusion(leaders, len(ranking), args.seeds)}")
    report.print_verdict("No mixer beats", best, baselines)
    left_out = [name for name in _names(evolves=False) if name not in ranking]
    if left_out and not args.mixing:
        print(f"\nLeft out, since they need a fixed population: {', '.join(left_out)}.")


def _conclusion(leaders: list[str], mixers: int, seeds: int) -> str:
    if seeds == 1:
        return "One seed cannot tell a lead from luck; give --seeds 3."
    means = f"Means of {seeds} seeds, ± their standard deviation."
    if len(leaders) > 1:
        return f"{means} A tie for first place: {', '.join(leaders)}."
    return f"{means} {leaders[0]} is ahead by more than chance." if mixers > 1 else means


def _models(
    task: str, runs: dict[str, dict[str, int]], args: argparse.Namespace
) -> dict[str, Model]:
    options = arguments.model_options(args)
    return {
        run: new_model(task, name, options | {"seed": seed})
        for name, seeds in runs.items()
        for run, seed in seeds.items()
    }
