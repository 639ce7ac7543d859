"""Usage: spark_build.py URLS OUTPUT ROUNDS

Builds a filter of a cached DataFrame, with mmbits.spark and with Spark's own Bloom aggregate. The
output is as binding.py's.
"""

import os
import sys
from functools import partial
from pathlib import Path

import mmbits.spark
from binding import timed

FPR = 0.001


def main() -> None:
    urls, output, rounds = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 4g pyspark-shell"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = mmbits.spark.session()
    spark.sparkContext.setLogLevel("ERROR")
    frame = spark.read.text(str(urls)).cache()
    count = frame.count()

    ours = partial(mmbits.spark.build, frame, "value", output, capacity=count, fpr=FPR)
    # PySpark has no wrapper for it.
    theirs = partial(frame._jdf.stat().bloomFilter, "value", count, FPR)
    ours()
    assert theirs().mightContainString(frame.head(1)[0].value)
    for _ in range(rounds):
        assert timed("mmbits.spark", "build", count, ours).keys == count
        timed("Spark's Bloom aggregate", "build", count, theirs)
    spark.stop()


if __name__ == "__main__":
    main()
