"""The stateful test of second runs, for longer and on MySQL.  bench/run second_runs [SEQUENCES [SEED]]"""

import os
import subprocess
import sys

if __name__ == "__main__":
    sequences = sys.argv[1] if len(sys.argv) > 1 else "70"
    seed = sys.argv[2] if len(sys.argv) > 2 else "1"
    test = ["./run", "test", "-n", "0", "tests/crawls/changes/test_second_runs.py"]
    status = subprocess.call(test, env=os.environ | {"TEST_SEQUENCES": sequences, "TEST_SEED": seed})
    print(f"{sequences} sequences of up to 25 steps, with seed {seed}: {'failed' if status else 'passed'}")
    sys.exit(status)
