"""One test's topics, workers and readers on real Kafka."""

from tests.support.commands import mendgate
from tools.harness import stack
from tools.harness.stack import Process


class Stack(stack.Stack):
    def command(self, *arguments, env=None, **options):
        return mendgate(*arguments, env={**self.env, **(env or {})}, cwd=self.folder, **options)
