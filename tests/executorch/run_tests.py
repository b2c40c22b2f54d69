#!/usr/bin/env python3
"""Run a sample of ExecuTorch's Arm tests with tosa_opt.reference_model in place of Arm's reference model."""

import argparse
import importlib.util
import os
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pytest

from tosa_opt import reference_model

# The other tests of these directories need an Ethos-U simulator or Vulkan.
DEFAULT_PATHS = ["ops", "modules", "models/test_nn_functional.py", "models/test_nn_modules.py", "models/test_torch_functions.py"]
KEYWORD = "_tosa_"


class Sampler:
    """A pytest plug-in that selects the sample, and counts the tests by outcome and by whether they ran a graph."""

    def __init__(self, tests_per_file: int, seed: int) -> None:
        self.tests_per_file, self.seed = tests_per_file, seed
        self.graph_count = self.graph_count_before_test = self.candidate_count = 0
        self.outcomes: Counter[tuple[str, bool]] = Counter()
        self.run_reference_model = reference_model.run

    def run_graph(self, *arguments: Any, **keywords: Any) -> Any:
        self.graph_count += 1
        return self.run_reference_model(*arguments, **keywords)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        files = defaultdict(list)
        for item in items:
            if KEYWORD in item.name:
                files[item.path].append(item)
                self.candidate_count += 1
        generator = random.Random(self.seed)
        items[:] = [item for tests in files.values() for item in generator.sample(tests, min(self.tests_per_file, len(tests)))]

    def pytest_collection_finish(self) -> None:
        from executorch.backends.arm.test.runner_utils import TosaReferenceModelDispatch

        # Arm's model needs its program `infer_shapes` to make dynamic shapes static. tosa_opt runs the graph as it is.
        TosaReferenceModelDispatch._run_infer_shapes = lambda self, graph, *arguments: graph

    def pytest_runtest_logstart(self) -> None:
        self.graph_count_before_test = self.graph_count

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
            self.outcomes[outcome, self.graph_count > self.graph_count_before_test] += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=DEFAULT_PATHS, help="relative to executorch/backends/arm/test")
    parser.add_argument("--tests-per-file", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_intermixed_args()

    sampler = Sampler(args.tests_per_file, args.seed)
    reference_model.run = sampler.run_graph
    sys.modules["tosa_reference_model"] = reference_model
    specification = importlib.util.find_spec("executorch")
    assert specification and specification.submodule_search_locations, "executorch is not installed"
    package_directory = Path(specification.submodule_search_locations[0])
    os.environ.setdefault("FLATC_EXECUTABLE", str(package_directory / "data/bin/flatc"))
    directory = package_directory / "backends/arm/test"
    flags = ["-q", "--tb=line", "-W", "ignore", "-p", "no:cacheprovider", "-p", "no:logging", "--continue-on-collection-errors"]
    flags += [f"--config-file={os.devnull}", f"--rootdir={directory}", "--import-mode=importlib"]
    status = pytest.main([*flags, *(str(directory / path) for path in args.paths)], plugins=[sampler])

    print(f"{sampler.outcomes.total()} of {sampler.candidate_count} tests ran {sampler.graph_count} graphs")
    for (outcome, has_run_graph), count in sorted(sampler.outcomes.items()):
        print(f"{count:>6} {outcome}, {'with' if has_run_graph else 'without'} a graph")
    return status


if __name__ == "__main__":
    sys.exit(main())
