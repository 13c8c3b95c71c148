"""Many rounds of the fault harness, with a MySQL and a Redis of its own.  bench/run faults [ROUNDS [FIRST_SEED]]"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.faults import harness

if __name__ == "__main__":
    rounds, first = (int(word) for word in [*sys.argv[1:], *["100", "0"][len(sys.argv) - 1 :]])
    opensearch = os.environ["TEST_OPENSEARCH"] if os.environ.get("BENCH_OPENSEARCH") else ""
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, harness(Path(folder), opensearch) as rig:
        for seed in range(first, first + rounds):
            faults = rig.round(seed)
            tally.update(faults)
            print(f"round {seed} passed: {', '.join(faults)}", flush=True)
    print(f"{rounds} rounds passed: {dict(tally)}")
