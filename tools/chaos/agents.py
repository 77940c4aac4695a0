"""The agents trial: processes repeat each other's payments, and their own after a kill."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

from tools.chaos.ledger import Reader
from tools.chaos.orders import script
from tools.chaos.trial import PATIENCE
from tools.harness.commands import eventually
from tools.harness.gateway import Gateway
from tools.harness.stack import Stack

_AGENTS = 4
_CHECKPOINT = 25
"""A killed agent resumes from the last multiple of this, and so repeats what it had done since."""


class Agent:
    def __init__(self, orders, mode, env, log):
        self._orders, self._mode, self._env, self.log = orders, mode, env, log
        self._ends = log.with_suffix(".jsonl")
        self._ends.touch()
        self.start()

    @property
    def ends(self):
        return [json.loads(line) for line in self._ends.read_text().split("\n")[:-1]]

    def start(self):
        ended = {end["order"] for end in self.ends}
        first = next((n for n, order in enumerate(self._orders) if order not in ended), 0)
        command = [sys.executable, "-m", "tools.chaos.agent", self._mode]
        with self._ends.open("a") as ends, self.log.open("a") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": ends, "stderr": log, "text": True}
            root = Path(__file__).parents[2]
            self.process = subprocess.Popen(command, env=self._env, cwd=root, **streams)
        with self.process.stdin as pipe:
            pipe.write(" ".join(self._orders[first - first % _CHECKPOINT :]))

    def kill(self):
        self.process.kill()
        self.process.wait()


def run_agents(plan, kafka, folder, say, *, guarded):
    """For each way to be wrong, the orders that are."""
    orders, chance = [f"o{n}" for n in range(plan.records)], random.Random(plan.seed)
    given = {order: chance.sample(range(_AGENTS), 2) for order in orders}
    faults = ["kill agent"] * plan.faults
    if guarded:  # Without the guard, no agent uses Kafka.
        faults[len(faults) // 2] = "kill broker"
    with ExitStack() as exits:
        gateway = exits.enter_context(Gateway(script(plan.seed)))
        stack = exits.enter_context(Stack(kafka.bootstrap, folder))
        stack.apply(plan.partitions).configure("policy.max_backoff = 1")
        env = {**os.environ, **stack.env, "GATEWAY": gateway.url}
        env["MENDGATE_CONFIG"] = str(folder / "mendgate.toml")
        agents, mode = [], "guarded" if guarded else "unguarded"
        for n in range(_AGENTS):
            own = [order for order in orders if n in given[order]]
            agents.append(Agent(own, mode, env, folder / f"agent-{n}.log"))
            exits.callback(agents[-1].kill)

        def running():
            return [agent for agent in agents if agent.process.poll() is None]

        def wait_for(count):
            """Until so many orders have reached the gateway, or the agents end or stall."""
            done, since = 0, time.monotonic()
            while running() and len(gateway.requests) < count:
                if (now := sum(len(agent.ends) for agent in agents)) > done:
                    done, since = now, time.monotonic()
                if time.monotonic() - since > PATIENCE:
                    return
                time.sleep(0.2)

        struck = Counter()
        for number, fault in enumerate(faults, 1):
            wait_for(len(orders) * number // (len(faults) + 1))
            if victims := running() if fault == "kill agent" else kafka.nodes:
                say(f"{fault}, with {len(gateway.requests):,} orders begun")
                struck[fault] += 1
                (victim := chance.choice(victims)).kill()
                victim.start() if fault == "kill agent" else victim.launch()
        wait_for(len(orders) + 1)
        crashed = [agent.log.name for agent in agents if agent.process.poll() != 0]
        eventually(kafka.whole, PATIENCE)
        with closing(Reader(kafka.bootstrap, [f"{stack.prefix}human-review"])) as reader:
            reviews = {json.loads(value)["id"] for *_, value in reader.to_end()}

    ends = [end for agent in agents for end in agent.ends]
    paid, held = ({end["order"] for end in ends if way in end} for way in ("paid", "held"))
    say(f"{len(orders):,} payments were asked for {len(ends):,} times")
    say("faults: " + ", ".join(f"{fault} {count}" for fault, count in sorted(struck.items())))
    say(f"{len(paid):,} are paid, {len(held - paid):,} held, and the rest refused")
    return {**check_ends(orders, gateway.charges, ends, reviews), "crashed": crashed}


def check_ends(orders, charges, ends, reviews):
    """`ends` are what the agents were told, and `reviews` the ids on `human-review`."""
    told = defaultdict(lambda: defaultdict(set))
    for end in ends:
        for way, value in end.items():
            told[way][end["order"]].add(value)
    made = {order: {charge["id"] for charge in charges.get(order, ())} for order in orders}
    return {
        "paid twice": [order for order in orders if len(made[order]) > 1],
        "lost": [order for order in orders if not told["order"][order]],
        "unfounded": [order for order in orders if told["paid"][order] - made[order]],
        "unreviewed": [order for order in orders if told["held"][order] - reviews],
        "untold": [o for o in orders if made[o] and not (told["paid"][o] or told["held"][o])],
    }
