#!/usr/bin/env python3
"""Sweep the parameters of each op, and list the performance cliffs: sweep.py [--runner CMD] [--random N] [REGEX]

A family is one op with an ordinary first case, and variants that change its parameters. Each case's time is
divided by its roofline bound. Its drop is that ratio over the first case's. Needs only Python and tosa-run.
"""

import argparse
import itertools
import random
import re

from cases import Case, measure_microseconds
from sweep_layers import create_convolution, list_layer_families
from sweep_random import sample_cases
from sweep_tensors import create_elementwise, list_tensor_families


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", metavar="REGEX")
    parser.add_argument("--runner", default="tosa-run")
    parser.add_argument("--min-drop", type=float, default=3.0, help="the smallest drop to list")
    parser.add_argument("--seconds", type=float, default=0.003, help="the duration of each measurement")
    parser.add_argument("--rounds", type=int, default=5, help="the passes over all cases, of which each keeps its best time")
    parser.add_argument("--random", type=int, metavar="N", help="replace the variants by N random cases")
    args = parser.parse_args()
    random.seed(0)

    all_families = [*list_layer_families(), *list_tensor_families()]
    if args.random:
        ordinary_cases = {family[0].op: family[0] for family in reversed(all_families)}
        all_families = [[ordinary_cases[case.op], case] for case in itertools.islice(sample_cases(), args.random)]
    families = [
        (first, selected)
        for first, *variants in all_families
        if (selected := [case for case in variants if re.search(args.only, case.name)])
    ]
    stream, product = create_elementwise("abs", (1 << 16,)), create_convolution("conv2d", kernel=1, channels=128, outputs=128)
    cases = {case.text: case for case in (stream, product, *(case for first, rest in families for case in (first, *rest)))}
    # Other load on the CPU lasts for seconds, so it would also slow an immediate repetition.
    rounds = [{text: measure_microseconds(args.runner, case, args.seconds) for text, case in cases.items()} for _ in range(args.rounds)]
    times = {text: min(round_times[text] for round_times in rounds) for text in cases}
    bandwidth, mac_rate = stream.moved_bytes / times[stream.text], product.macs / times[product.text]

    def compute_slowdown(case: Case) -> float:
        return times[case.text] / max(case.moved_bytes / bandwidth, case.macs / mac_rate)

    rows = [
        (compute_slowdown(case) / compute_slowdown(first), times[case.text], case.name)
        for first, variants in families
        for case in variants
    ]
    cliffs = sorted((row for row in rows if row[0] >= args.min_drop), reverse=True)
    print(f"{'drop':>7}{'us':>10}  case")
    for drop, time, name in cliffs:
        print(f"{drop:7.1f}{time:10.1f}  {name}")
    print(f"{len(cliffs)} of {len(rows)} cases drop by {args.min_drop:g} or more")


if __name__ == "__main__":
    main()
