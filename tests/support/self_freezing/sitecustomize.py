"""A worker that has this on its path stops once its third batch is written and not committed."""

import itertools
import signal

from mendgate.kafka.wire import Writer

_write, _batches = Writer.write, itertools.count(1)


def write(writer, records):
    _write(writer, records)
    if records and next(_batches) == 3:
        writer.flush()
        signal.raise_signal(signal.SIGSTOP)


Writer.write = write
