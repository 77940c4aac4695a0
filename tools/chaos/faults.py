"""The faults. Each is a generator that yields the seconds to wait before it goes on.

The trial runs them side by side, so one fault strikes while others still last.
"""

import signal


def kill_worker(trial):
    fleet = trial.fleet
    name = trial.chance.choice(sorted(fleet.working))
    fleet.working.pop(name).kill()
    yield trial.chance.uniform(0, trial.plan.gap / 2)
    fleet.start_worker(name)


def freeze_worker(trial):
    """Past the transaction timeout and the session timeout. It wakes as a zombie."""
    fleet = trial.fleet
    name = trial.chance.choice(sorted(fleet.working))
    worker = fleet.working.pop(name)
    worker.popen.send_signal(signal.SIGSTOP)
    yield trial.plan.timeout + trial.chance.uniform(2, 5)
    worker.popen.send_signal(signal.SIGCONT)
    fleet.working[name] = worker


def add_worker(trial):
    trial.fleet.start_worker()
    yield 0


def remove_worker(trial):
    trial.fleet.stop_worker(trial.chance.choice(sorted(trial.fleet.working)))
    yield 0


def kill_broker(trial):
    node = trial.chance.choice(trial.kafka.nodes)
    node.kill()
    yield trial.chance.uniform(0, trial.plan.timeout)
    node.launch()


def kill_redrive(trial):
    trial.fleet.kill_redrive()
    yield 0


def can_strike(fault, trial):
    """A second broker goes only when the first is back: Kafka promises nothing beyond that."""
    if fault is kill_broker:
        return trial.kafka.whole()
    if fault is kill_redrive:
        return trial.fleet.redriving is not None
    return fault is add_worker or len(trial.fleet.working) > 1


def deal(count, chance):
    """Shuffled rounds of every fault, so that a trial of any length has its share of each."""
    faults = []
    while len(faults) < count:
        hand = [kill_worker, freeze_worker, add_worker, remove_worker, kill_broker, kill_redrive]
        hand += [kill_worker, freeze_worker] if faults else []
        chance.shuffle(hand)
        faults += hand
    return faults[:count]
