"""The worker's peak resident memory while it works through a backlog."""

from tools.benchmarks import rig


def measure(bootstrap, folder, backlogs):
    for backlog in backlogs:
        with (
            rig.topics(bootstrap, folder, backlog) as stack,
            rig.running(stack, rig.worker()) as worker,
        ):
            rig.audited(stack, [worker], backlog)
            print(f"A backlog of {backlog:,}: {rig.peak_megabytes(worker):.0f} MB at the peak")
