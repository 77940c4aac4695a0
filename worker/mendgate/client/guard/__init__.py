"""`@client.tool`: an agent's calls, under the worker's gate, claims and audit."""
